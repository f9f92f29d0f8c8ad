// Converts a thread back into a native thread, in a child process or in a process with no other thread.
#pragma once

#include "syscall_shims/core/thread.h"

// Sets the calling kernel thread's alternate signal stack to that of `t`, or disables it. All signals must be
// blocked; the caller restores the signal mask.
void deactivate_restore_signal_stack(const struct thread *t, bool with_signal_stack);

// Requires that `t` runs on its locked M. If `t` is the main thread and the only one, terminates every other
// M and makes goro dormant until the next thread is created. Unless `is_required` is set, it declines if
// that would lose any state. If this returns true, the caller may make syscalls and must then call
// deactivate_restore_mask_and_resume. The next activation releases the memory.
bool deactivate_if_single_threaded(struct thread *t, bool is_required);
_Noreturn void deactivate_restore_mask_and_resume(struct thread *t, long result);
_Noreturn void deactivate_resume(struct thread *t, long result); // if the signal mask is already restored

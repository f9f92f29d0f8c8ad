// A thread's signal mask. The kernel sees it only if the thread is locked and mirrors it to its M.
#pragma once

#include "syscall_shims/core/thread.h"

// Sets the mask of the running thread.
void signal_set_mask(struct thread *t, uint64_t blocked);

// A mask for the duration of a syscall, as in ppoll. The previous mask is restored by signal_restore_mask, or
// by rt_sigreturn if a handler interrupts the call.
long signal_set_temporary_mask(struct thread *t, uint64_t blocked);
long signal_set_temporary_mask_from_user(struct thread *t, long address, long size);
void signal_restore_mask(struct thread *t);

// Makes the M of the locked thread `target` unblock what `target` unblocks, so that it receives the signals
// that the kernel directs to its tid. Requires the lock of `target`.
void signal_start_mirroring(struct m *self, struct thread *target);

// The same for the thread with `tid`, if it exists. Takes its lock.
void signal_start_mirroring_by_tid(struct thread *t, int tid);

// If the running thread mirrors its mask, updates the kernel mask of its M.
void signal_mirror_mask(const struct thread *t);

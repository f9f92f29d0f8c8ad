// Signals that the kernel directs to the main thread by its tid: from another process, or from a timer or a
// descriptor that was set up before activation. They are queued on the first M, which blocks them, and other
// kernel threads can see them only in /proc. sysmon reads /proc, and makes the first M dequeue them by a
// remote call.
#pragma once

#include "syscall_shims/core/thread.h"

// Called on the first M at activation. Moves its thread-directed pending signals to `main`.
void main_thread_import_signals(struct thread *main);

// Call before a syscall after which sysmon may be unable to open /proc/self/status.
void main_thread_keep_status_open(bool may_keep_mount_busy);

// Between these calls sysmon opens no file in /proc.
void main_thread_pause_polling(void);
void main_thread_resume_polling(void);

// Called by sysmon whenever a signal has been sent to any thread. Returns the time of its next unconditional
// call, or NO_DEADLINE.
int64_t main_thread_poll_signals(struct m *sysmon);

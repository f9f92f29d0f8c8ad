// Which of the program's seccomp filters apply to each thread, and which are installed on each M.
//
// The kernel installs each filter on the Ms that run the threads to which it applies. goro also evaluates a
// copy first, because the kernel never sees a syscall that a shim emulates or replaces.
//
// A filter for one thread locks that thread. A TSYNC filter is installed on every M if it allows goro's own
// syscalls; otherwise each thread is locked and installs it before its next syscall. See also
// syscall_proxy_enable.
#pragma once

#include "syscall_shims/core/thread.h"
#include "syscall_shims/seccomp/filter.h"

extern _Atomic bool seccomp_is_in_use;

// The newest filter that applies to `t`, and the newest that is installed on `m`. NULL if there is none.
const struct seccomp_filter *seccomp_get_thread_filter(const struct thread *t);
const struct seccomp_filter *seccomp_get_m_filter(const struct m *m);

// The newest filter that applies to every thread. An M may not have installed it yet.
const struct seccomp_filter *seccomp_get_process_filter(void);
void seccomp_set_process_filter(const struct seccomp_filter *filter);

// Sets the process filter, and records that the kernel has installed it on every M.
void seccomp_set_global_filter(const struct seccomp_filter *filter);

// Installs `filter` on `m`, which must be the calling M. Returns the syscall's result.
long seccomp_install_on_m(struct m *m, const struct seccomp_filter *filter);

// Lets `m`, the calling M, make the syscall `number` even though a listener or a tracer decides it. Unless
// `number` is NO_SUPERVISED_CALL, the M must be locked, and uses the syscall proxy from then on.
enum { NO_SUPERVISED_CALL = -1 };
void seccomp_set_supervised_call(struct m *m, long number);

// Whether the filters installed on `m` allow the syscall.
bool seccomp_allows_on_m(const struct m *m, long number, const long arg[6]);

// Makes a syscall that satisfies seccomp_is_install_request through `call`, which behaves like libc's
// syscall(), and records the filter. A filter that cannot be recorded causes native fallback.
long seccomp_install_while_dormant(long number, const long arg[6], long (*call)(long number, ...));

// Call at activation.
void seccomp_detect_inherited_filter(void);

// False under any filter. A syscall that goro can do without is then skipped, since it could be fatal.
bool seccomp_allows_optional_syscalls(void);

// Whether the recorded filters allow goro's required syscalls, and a write to stderr.
bool seccomp_allows_runtime(void);
bool seccomp_allows_stderr_write(void);

// Whether the filters that every M has allow the syscall `number` with all arguments zero.
bool seccomp_allows_on_every_m(long number);

// Makes the filter of `t` the global one, in a process that continues with `t` as its only thread.
void seccomp_keep_thread_filter(const struct thread *t);

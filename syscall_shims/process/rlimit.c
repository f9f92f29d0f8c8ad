#include "syscall_shims/process/rlimit.h"

#include <sys/resource.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/signals/main_thread.h"
#include "syscall_shims/signals/queue.h"
#include "syscall_shims/threads/tid.h"

enum { SYSMON_FD_LIMIT = 32 }; // exceeds every number in sysmon's descriptor table

long shim_setrlimit(struct thread *t) {
    bool has_pid_argument = get_syscall_number(t) == __NR_prlimit64;
    const long *arg = get_syscall_args(t) + has_pid_argument;
    struct rlimit limit;
    if ((int)arg[0] == RLIMIT_NOFILE && arg[1] && user_read(&limit, arg[1]) &&
        limit.rlim_cur < SYSMON_FD_LIMIT)
        main_thread_keep_status_open(true);
    long result = has_pid_argument ? shim_translate_pid_arg(t) : forward_nonblocking(t);
    if (!result && (int)arg[0] == RLIMIT_NOFILE && arg[1])
        internal_fd_note_limit_change();
    if (!result && (int)arg[0] == RLIMIT_NPROC && arg[1])
        threads_update_limit();
    if (!result && (int)arg[0] == RLIMIT_SIGPENDING && arg[1])
        signal_queue_invalidate_limit();
    return result;
}

#include "syscall_shims/io/fcntl.h"

#include <fcntl.h>

#include "syscall_shims/fd/close_dup.h"
#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/io/file_locks.h"
#include "syscall_shims/io/pipe_direct_copy.h"
#include "syscall_shims/io/signal_owner.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/sigio.h"

long shim_fcntl(struct thread *t) {
    const long *arg = get_syscall_args(t);
    switch ((int)arg[1]) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        if (!thread_has_unshared_fds(t) && (int)arg[2] >= internal_fd_get_allocation_bound() &&
            (int)arg[2] < fd_get_limit())
            internal_fd_move_above(thread_get_m(t), (int)arg[2]);
        return shim_dup(t);
    case F_GETFD:
    case F_SETFD:
    case F_GETFL:
        return forward_nonblocking(t);
    case F_SETFL: {
        if (arg[2] & O_ASYNC) {
            pipe_direct_disable_if_pipe((int)arg[0]);
            signal_owner_keep_caller(t);
        }
        long error = forward_nonblocking(t);
        if (!error)
            fd_record_nonblocking(t, arg[0], arg[2] & O_NONBLOCK);
        return error;
    }
    case F_SETLEASE:
    case F_NOTIFY:
        signal_owner_keep_caller(t);
        return forward_may_block(t);
    case F_SETSIG:
        if ((unsigned)arg[2] - 1 < SIGNAL_COUNT)
            sigio_substitute_signals |= SIGNAL_BIT((int)arg[2]);
        return forward_may_block(t);
    case F_SETPIPE_SZ:
        if ((unsigned)arg[2] <= PAGE_BYTES)
            pipe_direct_disable();
        return forward_may_block(t);
    case F_SETLKW:
    case F_OFD_SETLKW:
        return fcntl_wait_for_lock(t);
    case F_GETOWN:
    case F_SETOWN:
    case F_SETOWN_EX:
    case F_GETOWN_EX:
        return fcntl_access_signal_owner(t);
    default:
        return forward_may_block(t);
    }
}

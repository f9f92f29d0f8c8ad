#include "syscall_shims/io/ioctl.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/io/pipe_direct_copy.h"
#include "syscall_shims/io/signal_owner.h"
#include "syscall_shims/io/terminal.h"
#include "syscall_shims/signals/route.h"

long shim_ioctl(struct thread *t) {
    enum { TERMINAL_IOCTL_TYPE = 'T' };
    const long *arg = get_syscall_args(t);
    unsigned request = (unsigned)arg[1];
    long result;
    if (request == FIOSETOWN || request == FIOGETOWN || request == SIOCSPGRP || request == SIOCGPGRP)
        return ioctl_access_signal_owner(t);
    if (request == FIOASYNC) {
        pipe_direct_disable_if_pipe((int)arg[0]);
        signal_owner_keep_caller(t);
    }
    if (_IOC_TYPE(request) == UFFDIO)
        pipe_direct_disable();
    if (request == FIONBIO) {
        int value;
        result = forward_nonblocking(t);
        if (!result && user_read(&value, arg[2]))
            fd_record_nonblocking(t, arg[0], value);
        return result;
    }
    if (_IOC_TYPE(request) != TERMINAL_IOCTL_TYPE || request == TCGETS || request == FIONREAD) {
        result = forward_may_block(t);
    } else {
        while (!terminal_forward_once(t, __NR_ioctl, arg, &result)) {
        }
        signal_route_sync(t); // the request may have raised a job control signal
    }
    // Some requests return a new descriptor. Any other result matters only if such a descriptor is open
    // anyway.
    if (result > 0 && result <= INT32_MAX && result >= internal_fd_get_allocation_bound() &&
        !thread_has_unshared_fds(t) && !fd_is_internal((int)result) && SYS(fcntl, result, F_GETFD) >= 0)
        internal_fd_move_above(thread_get_m(t), (int)result);
    return result;
}

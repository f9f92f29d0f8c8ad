#include "syscall_shims/signals/sigio.h"

#include <fcntl.h>

#include "syscall_shims/core/open_fds.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/signals/route.h"

PER_PROCESS _Atomic uint8_t sigio_ownership;
PER_PROCESS _Atomic uint64_t sigio_substitute_signals;

// Looks for a descriptor whose owner was set before activation.
static COLD bool may_own_fd(const struct thread *t) {
    if (seccomp_is_in_use || g_get_lock_reasons(&t->g) & LOCK_OWN_FILES)
        return true;
    for (int fd = -1; (fd = open_fds_get_next(fd)) >= 0;) {
        struct f_owner_ex owner = {0};
        SYS(fcntl, fd, F_GETOWN_EX, &owner);
        if (owner.pid && (owner.pid == process_id || owner.type == F_OWNER_PGRP))
            return true;
    }
    return false;
}

NOINLINE void sync_io_signals_slow_path(struct thread *t) {
    uint8_t expected = SIGIO_OWNERSHIP_UNKNOWN;
    if (load_relaxed(&sigio_ownership) == expected)
        compare_swap(&sigio_ownership, &expected, may_own_fd(t) ? SIGIO_MAY_OWN_FD : SIGIO_OWNS_NO_FD);
    signal_route_sync(t);
}

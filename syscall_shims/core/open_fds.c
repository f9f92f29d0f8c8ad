#include "syscall_shims/core/open_fds.h"

#include <fcntl.h>

#include "runtime/runtime.h"

enum { MAX_CLOSED_FD_RUN = 1024 };

int open_fds_get_next(int fd) {
    for (int next = fd + 1; next - fd <= MAX_CLOSED_FD_RUN; next++)
        if (SYS(fcntl, next, F_GETFD) >= 0)
            return next;
    return -1;
}

// Helpers for cases that run a child process which may hang, or which needs resource limits.
#pragma once
#include "check.h"
#include <stdbool.h>
#include <sys/prctl.h>

// Returns false, after killing the child, if it does not exit within timeout_ms, which is scaled.
static inline bool wait_for_exit(pid_t pid, long timeout_ms) {
    int status;
    pid_t result;
    for (long deadline = get_time_ms() + scale_duration(timeout_ms);
         !(result = waitpid(pid, &status, WNOHANG)); sleep_ms(1)) {
        if (get_time_ms() < deadline)
            continue;
        kill(pid, SIGKILL);
        return false;
    }
    REQUIRE(result == pid);
    if (status == W_EXITCODE(SKIP, 0))
        _exit(SKIP);
    expect_status(status, 0);
    return true;
}

// Resource limits are not enforced for root.
static inline void drop_privileges(void) {
    enum { NOBODY_UID = 65534 };
    if (geteuid() == 0 && setresuid(NOBODY_UID, NOBODY_UID, NOBODY_UID))
        _exit(SKIP);
    REQUIRE(prctl(PR_SET_DUMPABLE, 1) == 0);
}

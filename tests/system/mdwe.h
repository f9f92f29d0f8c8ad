// Memory-deny-write-execute (MDWE), available since Linux 6.3.
#pragma once
#include "../support/check.h"
#include <sys/prctl.h>

static inline void forbid_writable_code(void) {
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0L, 0L, 0L))
        _exit(SKIP);
}

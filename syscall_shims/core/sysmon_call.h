// Runs a function on sysmon, for access to its private descriptor table.
#pragma once

#include "runtime/runtime.h"

// Runs `function` in sysmon's IPI handler, and waits for it. It must not take a lock.
static inline void sysmon_call(remote_function *function, void *argument) {
    struct m *sysmon = m_get_next(NULL);
    while (m_get_tid(sysmon) != sysmon_get_tid())
        sysmon = m_get_next(sysmon);
    remote_call_run(sysmon, REMOTE_CALL_IN_HANDLER, function, argument);
}

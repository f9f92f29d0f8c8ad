// sysmon's scan of the Ps: it retakes those whose M has stopped switching, preempts Gs that may not detach,
// and finds Ms for idle Ps that have work.
#pragma once

#include "runtime/sched/group.h"

struct scan {
    struct m *sysmon;
    int64_t now;
    int64_t interval_ns;  // until the next scan of a monitored P
    int64_t next_scan_at; // or NO_DEADLINE
    bool has_found_stall;
    bool was_stall_blocked; // the M of the latest stall, in this scan or an earlier one, slept in the kernel
    bool has_running_p;
};

static inline void scan_repeat_by(struct scan *scan, int64_t deadline) {
    scan->next_scan_at = MIN(scan->next_scan_at, deadline);
}

void scan_group(struct scan *scan, struct group *group);

// The descriptors on which sysmon sleeps.
#pragma once

#include "runtime/kthread/m.h"

struct sysmon_events {
    bool was_signal_sent; // to any thread of the process
    bool was_clock_set;   // CLOCK_REALTIME
};

// Gives the calling thread a private descriptor table, and opens them there. Returns false and sets `error`
// if it cannot.
bool event_sources_open(struct runtime_error *error);

// Like m_sleep, but also ends at one of these events.
struct sysmon_events event_sources_wait(struct m *self, int64_t deadline);

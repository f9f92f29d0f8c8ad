// Optimizations that rest on a prediction. Each can be switched off with GORO_DEBUG, and counts its uses.
#pragma once

#include "runtime/base/base.h"

enum heuristic {
    HEURISTIC_SKIP_WAKE,       // wake no idle P for a G whose waker is about to wait
    HEURISTIC_SPIN,            // look for work for one wake latency before sleeping
    HEURISTIC_STEAL_BACKOFF,   // steal only a sample of Gs whose turns are shorter than a migration
    HEURISTIC_RESERVE_M,       // let a G with long turns wait on its own M
    HEURISTIC_CALL_HISTORY,    // hand off the P before a syscall that has been blocking at its site
    HEURISTIC_PIN,             // wake the M of a hand-off on the CPU that the caller is leaving
    HEURISTIC_LOCK_BACKOFF,    // pause a P that keeps colliding on one short lock
    HEURISTIC_DEFER_READ,      // run other Gs before a read that usually waits
    HEURISTIC_SPARE_SPIN,      // keep a spare M awake between hand-offs that come back to back
    HEURISTIC_LOCK_HANDOFF,    // switch straight to a waiter that keeps losing a lock to its waker
    HEURISTIC_WAKE_PREEMPTION, // switch straight to a woken G, if its waker has recently kept one waiting
    HEURISTIC_WATCH_POLLER, // keep idle Ms out of the poller while Gs notify each other through descriptors
    HEURISTIC_COUNT,
};

// The name in GORO_DEBUG and in the stats.
static inline const char *heuristic_get_name(enum heuristic heuristic) {
    static const char names[HEURISTIC_COUNT][16] = {
        [HEURISTIC_SKIP_WAKE] = "skip_wake",
        [HEURISTIC_SPIN] = "spin",
        [HEURISTIC_STEAL_BACKOFF] = "steal_backoff",
        [HEURISTIC_RESERVE_M] = "reserve_m",
        [HEURISTIC_CALL_HISTORY] = "call_history",
        [HEURISTIC_PIN] = "pin",
        [HEURISTIC_LOCK_BACKOFF] = "lock_backoff",
        [HEURISTIC_DEFER_READ] = "defer_read",
        [HEURISTIC_SPARE_SPIN] = "spare_spin",
        [HEURISTIC_LOCK_HANDOFF] = "lock_handoff",
        [HEURISTIC_WAKE_PREEMPTION] = "wake_preemption",
        [HEURISTIC_WATCH_POLLER] = "watch_poller",
    };
    return names[heuristic];
}

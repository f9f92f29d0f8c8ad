// The one predictor of whether a syscall blocks: a saturating counter for each call site.
#pragma once

#include "runtime/kthread/m.h"

struct call_prediction {
    _Atomic uint8_t *counter; // NULL if the call is not predicted
    bool will_block;
    bool should_time;
};

// For a call of the running G, on an M that has a P.
struct call_prediction call_history_predict(struct m *self, struct g *g, long number,
                                            unsigned long first_argument);

// `duration_ns` is 0 for a call that was not timed. `was_retaken` says that sysmon took the P during it.
void call_history_record(struct m *self, _Atomic uint8_t *counter, int64_t duration_ns, bool was_retaken);

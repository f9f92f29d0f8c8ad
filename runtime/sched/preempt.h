// Taking a running G off its M, for PENDING_PREEMPT, PENDING_MIGRATE and PENDING_VACATE_M. runtime.h declares
// sched_handle_pending_work.
#pragma once

#include "runtime/sched/p.h"

// Puts a G with long turns, which is on no M, in its group's preempted queue.
void preempt_queue_g(struct m *self, struct g *g);

// Lets waiting Gs run in place of `g`, between p_enter and p_leave. Returns true if it has left the M.
bool preempt_g(struct m *self, struct g *g);

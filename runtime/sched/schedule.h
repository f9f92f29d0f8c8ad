// Choosing the next G. runtime.h declares sched_next. These run between p_enter and p_leave, with a P.
#pragma once

#include "runtime/sched/p.h"

// Queues on the P what is due to it from its timers, its inbox, the global queue and, if it is time, the
// poller. Returns true if it queued any G.
bool schedule_refill(struct m *self, int64_t now);

// Polls for descriptor events now, if no M waits for them. Returns true if it queued any G.
bool schedule_poll(struct m *self, int64_t now);

// Takes the next G from the P's own queue, or returns NULL.
struct g *schedule_take_local(struct p *p);

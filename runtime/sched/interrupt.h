// Making a running G stop. runtime.h declares g_interrupt.
#pragma once

#include "runtime/sched/p.h"

// g_interrupt for work other than PENDING_SIGNAL, which never wakes the G and so needs no P.
void interrupt_running_g(struct m *self, struct g *g, enum pending_work work);

// Preempts the G on `p`, which has long turns, for the Gs that are queued there.
void interrupt_preempt_long_g(struct m *self, struct p *p);

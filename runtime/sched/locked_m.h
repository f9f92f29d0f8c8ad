// Locked Gs; runtime.h describes them and declares the entry points for the layer above.
#pragma once

#include "runtime/sched/p.h"

// g_enter_locked_mode, between p_enter and p_leave.
bool locked_m_enter(struct m *self, struct g *g);

// For a locked G that is exiting on its M, which exits at its next sched_next.
void locked_m_end(struct m *self, struct g *g);

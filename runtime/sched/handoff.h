// Syscalls that may block; runtime.h declares the entry points for the layer above.
//
// An M hands off its P before a call that is known or predicted to block. Otherwise it keeps the P, which
// sysmon retakes if the call blocks after all. On return an M that has no P runs on detached; if it may not,
// it takes an idle P or queues its G.
#pragma once

#include "runtime/sched/p.h"

// idle_handoff_p for a P whose M is in, or is entering, syscall `number`, which began at `began_at`. Counts
// and traces the hand-off if the P has work.
bool handoff_p_for_syscall(struct m *self, struct p *p, long number, int64_t began_at, bool is_leaving_cpu);

// Where a G goes when it becomes runnable. runtime.h declares the entry points for the layer above. These
// take Gs that the caller has unparked, and empty the lists.
#pragma once

#include "runtime/sched/p.h"

// For an M that is between two Gs, and has a P. Queues the Gs on that P, apart from those that must run
// elsewhere, and wakes no other P for them: the caller does that once it has taken one for itself.
void wake_queue_locally(struct m *self, struct g_list *gs, int64_t now);

// For any M. Queues each G in the inbox of a P of its group, and wakes or preempts that P.
void wake_queue_remotely(struct m *self, struct g_list *gs);
void wake_remotely(struct m *self, struct g *g);

// Counts a G that `self` has put in its run-next slot, and makes sure that an idle M will notice if it stays
// there.
void wake_note_run_next(struct m *self, struct p *p);

// For the owner of `p`. Queues a G that has used its slice behind all others.
void wake_queue_at_tail(struct p *p, struct g *g);

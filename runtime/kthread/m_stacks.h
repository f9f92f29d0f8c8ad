// The two stacks of an M: one for goro's signal handler, and one on which the shims and the scheduler run.
#pragma once

#include "runtime/kthread/m.h"

// Maps stacks for one more M in advance, up to a limit. Call for each new thread: an mmap can wait for
// hundreds of milliseconds behind the program's own, which a native thread does only when it is created.
void m_reserve_stacks(void);

// Requires the M table lock. Returns false if there is no memory.
bool m_map_stacks(struct m *m);
void m_release_stacks(struct m *m);

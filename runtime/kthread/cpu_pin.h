// Temporary CPU affinity for sleeping Ms.
//
// Waking an M on the CPU that the waker is about to leave takes a fraction of the time of waking an idle CPU,
// but the kernel does so only for a thread that may run nowhere else. A pin is released by sysmon once it is
// unused, and before anything could inherit or observe it.
#pragma once

#include "runtime/kthread/m.h"

// Does nothing unless the M is shared and asleep on its futex.
void cpu_pin_set(struct m *m, uint32_t cpu);

// For when the program has chosen affinities, which no M may exceed even briefly.
void cpu_pin_enable_exact_restore(void);

void cpu_pin_release_slow_path(struct m *m);

static inline void cpu_pin_release(struct m *m) {
    if (unlikely(m->pin.cpu_plus_one))
        cpu_pin_release_slow_path(m);
}

// Called by sysmon. Releases the pins that have not been set since its previous call; if `keeps_sleeping_ms`
// is set, only those of Ms that are awake. Returns true if some pins remain.
bool cpu_pin_release_unused(bool keeps_sleeping_ms);

// Called by sysmon. Older kernels, such as Linux 6.1, drop offline CPUs from a requested mask, so an M that
// has been pinned misses those that come online. This gives it the mask of its group's spawner, which is
// never pinned.
void cpu_pin_follow_spawner(const struct m *spawner, const struct group *group, uint32_t group_index);

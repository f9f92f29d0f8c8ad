// A spawner is a service M that never runs the program, and so keeps the kernel state that it started with.
// It starts Ms with that state on behalf of Ms that have another: sysmon, locked Ms and those of other
// groups.
#pragma once

#include "runtime/kthread/m.h"

// Starts a spawner with the kernel state of `self`. Returns NULL if the kernel refuses.
struct m *spawner_start(struct m *self);

// Calls m_clone on `spawner`, and waits for the result.
struct m *spawner_clone_m(struct m *spawner, const struct m_config *config);

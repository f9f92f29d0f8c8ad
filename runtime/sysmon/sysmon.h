#pragma once

#include "runtime/kthread/m.h"

// Starts sysmon, which initializes itself while the caller continues. Returns false if the kernel refuses.
bool sysmon_start(struct m *self, bool allows_optional_syscalls);

// Waits for that initialization, and sets the number of Ps. Returns false, and sets `error`, if it has
// failed.
bool sysmon_finish_start(struct m *self, struct runtime_error *error);

// Undoes sysmon_start, before any G has run.
void sysmon_stop(struct m *self);

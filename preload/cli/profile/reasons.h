// The pseudo-frames that say why a thread was charged. Each is NULL if the profile's type has none.
#pragma once

#include "preload/cli/profile/profile.h"

// Such as "[mutex (table_lock)]" or "[read pipe]". A descriptor is looked up in the running process.
const struct location *reason_for_wait(const struct wait_summary *wait);

// Such as "[holding mutex (table_lock)]".
const struct location *reason_for_holding(uintptr_t lock_address);

// sysmon's work of about once a second, for as long as the process is active or has something to give back.
#pragma once

#include "runtime/kthread/m.h"

// Sets each group's P count from the CPUs that it may use. `quota_count` is from cpu_count_read_quota.
void reclaim_update_p_counts(struct m *self, uint32_t quota_count);

// Does that, and gives back unused Ms and memory.
void reclaim_resources(struct m *sysmon);

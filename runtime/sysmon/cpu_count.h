// The number of CPUs that the process may use.
#pragma once

#include "runtime/base/base.h"

// The CPUs in the affinity mask of kernel thread `tid`; at least 1.
uint32_t cpu_count_read_affinity(int tid);

// The CPUs that the quota of the process's current cgroup and its ancestors amounts to: at least 2, or
// UINT32_MAX if there is none. If the files cannot be read, as after a chroot, it is the previous result. It
// opens files in the caller's descriptor table, and keeps none.
uint32_t cpu_count_read_quota(void);

// The scheduling state of a kernel thread, which any thread of the process can read.
#pragma once

#include "syscall_shims/core/thread.h"

enum { AFFINITY_BYTES = 1024 };

// The kernel's struct sched_attr.
struct scheduling_attributes {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice, priority;
    uint64_t runtime, deadline, period;
    uint32_t min_utilization, max_utilization;
};

// Has no padding, so it can be hashed.
struct scheduling_state {
    char affinity[AFFINITY_BYTES];
    struct scheduling_attributes attributes;
    long io_priority;
};

enum { IOPRIO_TARGET_THREAD = 1 };

struct scheduling_attributes scheduling_state_read_attributes(int kernel_tid);
void scheduling_state_read(int kernel_tid, struct scheduling_state *state);

// Makes no more syscalls than it takes to find a difference.
bool scheduling_state_matches_thread(const struct scheduling_state *state, int kernel_tid);

// False for a real-time policy, which the kernel must enforce, and for state that clone does not copy.
bool scheduling_state_is_shareable(const struct scheduling_state *state);

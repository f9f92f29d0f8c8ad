// Spaces out the repetitions of a task, so that it takes at most 2% of the time.
#pragma once

#include "preload/inspect/state_reader.h"

struct periodic_task {
    int64_t start_time, due_time;
};

// Returns false if the task is not due.
static inline bool periodic_task_begin(struct periodic_task *task) {
    task->start_time = read_kernel_clock(CLOCK_MONOTONIC);
    return task->start_time >= task->due_time;
}

static inline void periodic_task_end(struct periodic_task *task, int64_t min_interval_ns) {
    enum { COST_FACTOR = 50 };
    int64_t now = read_kernel_clock(CLOCK_MONOTONIC);
    task->due_time = now + MAX(min_interval_ns, COST_FACTOR * (now - task->start_time));
}

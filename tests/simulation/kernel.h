// Virtual time, and a model of the kernel's scheduler: running threads share the CPUs equally at every
// instant, and none gets more than one CPU.
#pragma once

#include "runtime/core/timer.h"

struct event {
    struct timer timer;
    void (*handler)(void *argument);
    void *argument;
};

struct kernel {
    int64_t now;
    int64_t cpu_clock_ns; // the CPU time of a thread that has been running since time 0
    uint32_t cpu_count, running_count;
    struct timer_heap events;      // by `now`
    struct timer_heap completions; // by `cpu_clock_ns`
};
extern struct kernel kernel;

void kernel_init(uint32_t cpu_count);

// Does nothing if `event` is already scheduled for `time` or earlier.
void kernel_schedule_event(struct event *event, int64_t time);

// Runs a thread until it has used `cpu_ns`, and then stops it and delivers `completion`.
void kernel_start_thread(struct event *completion, int64_t cpu_ns);

// Stops a thread early. Returns the CPU time that it has left.
int64_t kernel_stop_thread(struct event *completion);

// Advances the clocks to the next event and returns it, or to `end_time` and returns NULL.
struct event *kernel_advance(int64_t end_time);

// Copies a thread's registers and stack for the CLI to unwind.
//
// A charge below a threshold is sampled with a probability of charge / threshold, and then counts as the
// threshold. That limits the rate of samples, whatever the number of threads, and leaves totals unbiased.
#pragma once

#include "syscall_shims/core/thread.h"

// Implements shims_hooks.take_sample.
void stack_sampler_take_sample(struct thread *t);

// For sysmon. Makes the next charges all be sampled.
void stack_sampler_reset(void);

// For sysmon. Adjusts the threshold towards `max_rate` samples per second, given the time since the last
// call.
void stack_sampler_adjust_rate(int64_t elapsed_ns, int64_t max_rate);

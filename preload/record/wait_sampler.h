// Samples the threads that are not running. It reads their state from sysmon, so a switch costs nothing
// extra.
#pragma once

#include "preload/inspect/recording.h"

// Charges `weight_ns` to each thread that is now in the state which a block, mutex or sched profile measures.
void wait_sampler_charge_threads(struct profile_buffer *profile, enum recording_kind kind, int64_t weight_ns);

// Times the samples of a profile. Only sysmon calls these functions.
#pragma once

#include "preload/inspect/recording.h"

void profiler_start(struct profile_buffer *profile, const struct recording_request *request);

// Takes the samples that are due, and returns the time of the next ones.
int64_t profiler_run(void);

// Charges the time since the latest tick. Threads take their pending samples until `active_profile` is
// cleared.
void profiler_stop(void);

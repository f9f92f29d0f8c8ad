// Moves samples from the target's buffer into the profile.
#pragma once

#include "preload/inspect/recording.h"

// Call repeatedly during the recording.
void collector_poll(struct profile_buffer *buffer);

// Call after the recording has stopped. Adds the time of threads that have yet to take their sample.
void collector_finish(struct profile_buffer *buffer);

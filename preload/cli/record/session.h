// The CLI's side of the protocol in preload/inspect/recording.h. It applies to the open target.
#pragma once

#include "preload/inspect/recording.h"

// Makes the target record, or exits with an error. The recording is to last for `duration_ns`, or if that is
// NO_DEADLINE, until the process ends. From now on SIGINT, SIGTERM and SIGHUP end it early.
struct recording *session_start(const struct recording_request *request, int64_t duration_ns);

// Sleeps for at most `interval_ns`. Returns false once the recording is to end.
bool session_wait(int64_t interval_ns);

// Stops the recording, which stays readable.
void session_stop(void);

// False once the process has exited, called exec or returned to native threads.
bool session_is_target_running(void);

// Whether SIGTERM or SIGHUP has been received.
bool session_was_terminated(void);

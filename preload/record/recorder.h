// The process's side of the protocol in preload/inspect/recording.h.
#pragma once

#include "runtime/runtime.h"

// Implements runtime_hooks.serve_recorder.
int64_t recorder_serve(struct m *sysmon);

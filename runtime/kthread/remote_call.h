// Running a function on another M. runtime.h declares the calls; this is the target's side.
#pragma once

#include "runtime/kthread/m.h"

// Runs the calls that have been submitted to `m`, the calling M, for `context`.
void remote_call_run_pending(struct m *m, enum remote_call_context context);

// The lifecycle of GORO_STATS, GORO_TRACE, GORO_METRICS and GORO_DEBUG=schedtrace in one process.
#pragma once

#include "preload/inspect/settings.h"

// Call from the library's constructor if settings_has_report. Writes "dormant" reports, in case the process
// never creates a thread, unless `is_inherited` returns true: the parent process has the same report
// settings.
void reporting_on_load(const struct settings *settings, bool (*is_inherited)(void));

// Call from the library's destructor. Logs a message if GORO_STATS=- was set and goro never became active.
void reporting_on_unload(void);

// Call on the main thread, directly after the shims have started.
void reporting_start(const struct settings *settings);

// These implement shims_hooks.
bool reporting_is_enabled(void);
void reporting_finish(void);

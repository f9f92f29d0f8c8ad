// /proc/PID/timers, without sysmon's timer and with the program's own targets for those that sysmon relays.
#pragma once

#include "runtime/runtime.h"

// The result is at most twice as long as `kernel_text`.
void timers_file_edit(const char *kernel_text, struct string_buffer *text);

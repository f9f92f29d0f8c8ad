// Messages on stderr. These functions take no lock and are safe in a signal handler.
#pragma once

#include "runtime/base/base.h"

// Sets the program's name and pid for later messages. A `pid` of 0 is omitted. The process must have one
// thread.
void log_set_process(const char *name, int pid);

// Writes "goro: NAME[PID]: ", the formatted text and a newline in one write. See string_buffer_append_format.
__attribute__((format(printf, 1, 2))) void log_message(const char *format, ...);

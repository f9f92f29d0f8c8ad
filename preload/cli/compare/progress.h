// A progress line on stderr, which is shown only on a terminal.
#pragma once

void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Call before any other output.
void progress_clear(void);

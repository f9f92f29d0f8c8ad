#include "preload/cli/compare/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static int shown_length;

void progress_show(const char *format, ...) {
    if (!isatty(STDERR_FILENO))
        return;
    progress_clear();
    va_list arguments;
    va_start(arguments, format);
    shown_length = vfprintf(stderr, format, arguments);
    va_end(arguments);
}

void progress_clear(void) {
    if (shown_length > 0)
        fprintf(stderr, "\r%*s\r", shown_length, "");
    shown_length = 0;
}

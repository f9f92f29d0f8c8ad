// Buffered, formatted output that does not call libc. The library and the CLI both use it.
#pragma once

#include "runtime/runtime.h"

// The stats and the trace both start with this, followed by the pid.
#define REPORT_PREFIX "{\n  \"pid\": "

struct output {
    int fd;
    long error;                     // the first negative errno; later output is discarded
    _Atomic uint64_t written_bytes; // lets another thread detect progress
    size_t length;
    char bytes[32 << 10];
};

void output_init(struct output *out, int fd);
void output_bytes(struct output *out, const char *bytes, size_t length);

// Supports the conversions of string_buffer_append_format. One call's text is truncated to fit `bytes`.
void output_format(struct output *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

// These write an untrusted `string`, with control characters and invalid UTF-8 escaped. The first writes a
// JSON string. The others are for a terminal, with and without double quotes.
void output_json_string(struct output *out, const char *string);
void output_quoted(struct output *out, const char *string);
void output_escaped(struct output *out, const char *string);

// Writes a quoted label value of a metric. In its decoded value, a control character is text such as "\x1b".
void output_label_value(struct output *out, const char *string);

// Returns `out->error`.
long output_flush(struct output *out);

// Formats up to three significant digits and a unit, such as "12.5us".
struct duration_text {
    char text[24];
};
struct duration_text format_duration(uint64_t nanoseconds);

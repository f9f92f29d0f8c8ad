// Building and parsing strings without libc.
#pragma once

#include <stdarg.h>

#include "runtime/base/base.h"

// `bytes` is always NUL-terminated. Output beyond `capacity` is truncated.
struct string_buffer {
    char *bytes;
    size_t length, capacity;
};

struct string_buffer string_buffer_wrap(char *bytes, size_t capacity);
void string_buffer_append(struct string_buffer *buffer, const char *string);
void string_buffer_append_bytes(struct string_buffer *buffer, const char *bytes, size_t length);
void string_buffer_append_number(struct string_buffer *buffer, uint64_t number);

// Supports the conversions c, d, p, s, u and x, the flags 0 and -, a width, a precision for s, and the length
// modifiers l, ll and z.
__attribute__((format(printf, 2, 3))) void string_buffer_append_format(struct string_buffer *buffer,
                                                                       const char *format, ...);
__attribute__((format(printf, 2, 0))) void
string_buffer_append_vformat(struct string_buffer *buffer, const char *format, va_list arguments);

// "EBADF" for a syscall's `result` of -EBADF, or "errno 71" for an uncommon one.
struct errno_name {
    char text[16];
};
struct errno_name get_errno_name(long result);

// Returns the rest of `string` after `prefix`, or NULL if it does not start with `prefix`.
const char *string_skip_prefix(const char *string, const char *prefix);

static inline bool string_equals(const char *string, const char *expected) {
    const char *rest = string_skip_prefix(string, expected);
    return rest && !*rest;
}

// Returns the first occurrence of `byte` in `string`, or else its terminating NUL.
const char *string_find_byte(const char *string, char byte);

// Parses digits in `base`, which is 10 or 16. Returns the rest of `string`, or NULL if there is no digit or
// the number overflows.
const char *string_parse_number(const char *string, unsigned base, uint64_t *number);

#include "runtime/base/string_buffer.h"

#include <string.h>

struct string_buffer string_buffer_wrap(char *bytes, size_t capacity) {
    bytes[0] = '\0';
    return (struct string_buffer){.bytes = bytes, .capacity = capacity};
}

void string_buffer_append_bytes(struct string_buffer *buffer, const char *bytes, size_t length) {
    length = MIN(length, buffer->capacity - 1 - buffer->length);
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

void string_buffer_append(struct string_buffer *buffer, const char *string) {
    string_buffer_append_bytes(buffer, string, strlen(string));
}

void string_buffer_append_number(struct string_buffer *buffer, uint64_t number) {
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    string_buffer_append_bytes(buffer, digits + first, sizeof digits - first);
}

const char *string_skip_prefix(const char *string, const char *prefix) {
    for (; *prefix; string++, prefix++)
        if (*string != *prefix)
            return NULL;
    return string;
}

const char *string_find_byte(const char *string, char byte) {
    while (*string && *string != byte)
        string++;
    return string;
}

static unsigned get_digit_value(char c) {
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a') + 10 : 16;
}

const char *string_parse_number(const char *string, unsigned base, uint64_t *number) {
    const char *end = string;
    for (*number = 0; get_digit_value(*end) < base; end++)
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, get_digit_value(*end), number))
            return NULL;
    return end == string ? NULL : end;
}

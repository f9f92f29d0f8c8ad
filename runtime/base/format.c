// printf-style formatting without libc.
#include <errno.h>
#include <string.h>

#include "runtime/base/string_buffer.h"

struct conversion {
    bool is_left_aligned, is_zero_padded, is_long;
    size_t width, precision;
};

static const char *parse_count(const char *format, va_list *arguments, size_t *count) {
    uint64_t number = 0;
    const char *end = string_parse_number(format, 10, &number);
    *count = *format == '*' ? (size_t)va_arg(*arguments, int) : number;
    return end ? end : format + (*format == '*');
}

// `format` points past the '%'. Returns the address of the conversion character.
static const char *parse_conversion(const char *format, va_list *arguments, struct conversion *conversion) {
    *conversion = (struct conversion){.precision = SIZE_MAX};
    for (; *format == '-' || *format == '0'; format++)
        *(*format == '-' ? &conversion->is_left_aligned : &conversion->is_zero_padded) = true;
    format = parse_count(format, arguments, &conversion->width);
    if (*format == '.')
        format = parse_count(format + 1, arguments, &conversion->precision);
    for (; *format == 'l' || *format == 'z'; format++)
        conversion->is_long = true;
    return format;
}

static void append_padding(struct string_buffer *buffer, const char *byte, size_t width, size_t length) {
    for (; length < width; length++)
        string_buffer_append_bytes(buffer, byte, 1);
}

static void append_field(struct string_buffer *buffer, const struct conversion *conversion,
                         const char *prefix, const char *bytes, size_t length) {
    size_t total_length = strlen(prefix) + length;
    bool pads_with_zeros = conversion->is_zero_padded && !conversion->is_left_aligned;
    if (!conversion->is_left_aligned && !pads_with_zeros)
        append_padding(buffer, " ", conversion->width, total_length);
    string_buffer_append(buffer, prefix);
    if (pads_with_zeros)
        append_padding(buffer, "0", conversion->width, total_length);
    string_buffer_append_bytes(buffer, bytes, length);
    if (conversion->is_left_aligned)
        append_padding(buffer, " ", conversion->width, total_length);
}

static void append_integer(struct string_buffer *buffer, const struct conversion *conversion,
                           const char *prefix, uint64_t value, unsigned base) {
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    append_field(buffer, conversion, prefix, digits + first, sizeof digits - first);
}

static void append_conversion(struct string_buffer *buffer, const struct conversion *conversion, char kind,
                              va_list *arguments) {
    if (kind == 's') {
        const char *string = va_arg(*arguments, const char *);
        size_t length = 0;
        while (length < conversion->precision && string[length])
            length++;
        append_field(buffer, conversion, "", string, length);
    } else if (kind == 'd') {
        long value = conversion->is_long ? va_arg(*arguments, long) : va_arg(*arguments, int);
        append_integer(buffer, conversion, value < 0 ? "-" : "",
                       value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
    } else if (kind == 'u' || kind == 'x') {
        uint64_t value =
            conversion->is_long ? va_arg(*arguments, unsigned long) : va_arg(*arguments, unsigned);
        append_integer(buffer, conversion, "", value, kind == 'x' ? 16 : 10);
    } else if (kind == 'p') {
        append_integer(buffer, conversion, "0x", (uintptr_t)va_arg(*arguments, void *), 16);
    } else {
        const char byte = (char)(kind == 'c' ? va_arg(*arguments, int) : kind);
        append_field(buffer, conversion, "", &byte, 1);
    }
}

void string_buffer_append_vformat(struct string_buffer *buffer, const char *format, va_list arguments) {
    va_list remaining;
    va_copy(remaining, arguments);
    while (*format) {
        const char *percent = string_find_byte(format, '%');
        string_buffer_append_bytes(buffer, format, (size_t)(percent - format));
        if (!*percent)
            break;
        struct conversion conversion;
        format = parse_conversion(percent + 1, &remaining, &conversion);
        append_conversion(buffer, &conversion, *format++, &remaining);
    }
    va_end(remaining);
}

void string_buffer_append_format(struct string_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    string_buffer_append_vformat(buffer, format, arguments);
    va_end(arguments);
}

#define NAME(error) [error] = #error

struct errno_name get_errno_name(long result) {
    static const char names[][sizeof(struct errno_name)] = {
        NAME(EPERM),  NAME(ENOENT), NAME(ESRCH),  NAME(EINTR),  NAME(EIO),     NAME(ENXIO),  NAME(E2BIG),
        NAME(EBADF),  NAME(EAGAIN), NAME(ENOMEM), NAME(EACCES), NAME(EFAULT),  NAME(EBUSY),  NAME(EEXIST),
        NAME(ENODEV), NAME(EISDIR), NAME(EINVAL), NAME(ENFILE), NAME(ENOTDIR), NAME(EMFILE), NAME(EFBIG),
        NAME(ENOSPC), NAME(EROFS),  NAME(EPIPE),  NAME(ENOSYS), NAME(ELOOP),
    };
    struct errno_name name;
    struct string_buffer buffer = string_buffer_wrap(name.text, sizeof name.text);
    unsigned long error = -(unsigned long)result;
    if (error < ARRAY_SIZE(names) && names[error][0])
        string_buffer_append(&buffer, names[error]);
    else
        string_buffer_append_format(&buffer, "errno %lu", error);
    return name;
}

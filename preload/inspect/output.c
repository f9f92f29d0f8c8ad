#include "preload/inspect/output.h"

#include <errno.h>
#include <stdarg.h>

#include "runtime/runtime.h"

void output_init(struct output *out, int fd) {
    out->fd = fd;
    out->error = 0;
    out->length = 0;
}

long output_flush(struct output *out) {
    for (size_t offset = 0; offset < out->length && !out->error;) {
        long result = SYS(write, out->fd, out->bytes + offset, out->length - offset);
        if (result > 0) {
            offset += (size_t)result;
            out->written_bytes += (size_t)result;
        } else if (result == -EAGAIN) { // another user of the open file has set O_NONBLOCK
            SYS(nanosleep, &(struct timespec){.tv_nsec = MILLISECOND});
        } else if (result != -EINTR) {
            out->error = result ? result : -EIO;
        }
    }
    out->length = 0;
    return out->error;
}

void output_bytes(struct output *out, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (out->length == sizeof out->bytes)
            output_flush(out);
        out->bytes[out->length++] = bytes[i];
    }
}

// Returns false, having appended nothing, if the text must be retried after a flush.
__attribute__((format(printf, 2, 0))) static bool try_append_vformat(struct output *out, const char *format,
                                                                     va_list arguments) {
    size_t capacity = sizeof out->bytes - out->length;
    if (!capacity)
        return false;
    struct string_buffer buffer = string_buffer_wrap(out->bytes + out->length, capacity);
    string_buffer_append_vformat(&buffer, format, arguments);
    bool may_be_truncated = buffer.length + 1 == capacity;
    if (may_be_truncated && out->length)
        return false;
    out->length += buffer.length;
    return true;
}

void output_format(struct output *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    while (!try_append_vformat(out, format, arguments))
        output_flush(out);
    va_end(arguments);
}

// Returns the length of the UTF-8 sequence at `string`, or 0 if it is invalid.
static size_t decode_utf8(const char *string, unsigned long *code_point) {
    static const unsigned long min_code_points[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char first_byte = (unsigned char)*string;
    *code_point = first_byte;
    if (first_byte < 0x80)
        return 1;
    if (first_byte < 0xc0 || first_byte >= 0xf8)
        return 0;
    size_t length = first_byte >= 0xf0 ? 4 : first_byte >= 0xe0 ? 3 : 2;
    *code_point = first_byte & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((string[i] & 0xc0) != 0x80)
            return 0;
        *code_point = *code_point << 6 | (string[i] & 0x3f);
    }
    bool is_surrogate = *code_point >= 0xd800 && *code_point <= 0xdfff;
    return *code_point < min_code_points[length] || *code_point > 0x10ffff || is_surrogate ? 0 : length;
}

// Includes the line separators and the bidirectional overrides.
static bool is_control_character(unsigned long code_point) {
    return code_point < ' ' || (code_point >= 0x7f && code_point <= 0x9f) ||
           (code_point >= 0x2028 && code_point <= 0x202e) || (code_point >= 0x2066 && code_point <= 0x2069);
}

// A label value has escape sequences only for quotes, backslashes and newlines.
enum escape_style { ESCAPE_TERMINAL, ESCAPE_JSON, ESCAPE_LABEL };

static void write_escaped(struct output *out, const char *string, enum escape_style style) {
    const char *backslash = style == ESCAPE_LABEL ? "\\\\" : "\\";
    enum { REPLACEMENT_CHARACTER = 0xfffd };
    while (*string) {
        unsigned long code_point;
        size_t length = decode_utf8(string, &code_point);
        if (length && !is_control_character(code_point)) {
            output_bytes(out, "\\", code_point == '"' || code_point == '\\');
            output_bytes(out, string, length);
        } else if (style == ESCAPE_JSON || length > 1) {
            output_format(out, "%su%04lx", backslash, length ? code_point : REPLACEMENT_CHARACTER);
        } else {
            output_format(out, "%sx%02lx", backslash, (unsigned long)(unsigned char)*string);
        }
        string += MAX(length, 1);
    }
}

static void write_quoted(struct output *out, const char *string, enum escape_style style) {
    output_bytes(out, "\"", 1);
    write_escaped(out, string, style);
    output_bytes(out, "\"", 1);
}

void output_json_string(struct output *out, const char *string) {
    write_quoted(out, string, ESCAPE_JSON);
}

void output_quoted(struct output *out, const char *string) {
    write_quoted(out, string, ESCAPE_TERMINAL);
}

void output_escaped(struct output *out, const char *string) {
    write_escaped(out, string, ESCAPE_TERMINAL);
}

void output_label_value(struct output *out, const char *string) {
    write_quoted(out, string, ESCAPE_LABEL);
}

struct duration_text format_duration(uint64_t nanoseconds) {
    static const struct unit {
        char name[4];
        uint64_t size;
    } units[] = {{"h", 3600 * SECOND}, {"min", 60 * SECOND}, {"s", SECOND},
                 {"ms", MILLISECOND},  {"us", MICROSECOND},  {"ns", 1}};
    const struct unit *unit = units;
    while (unit->size > MAX(nanoseconds, 1))
        unit++;
    struct duration_text result;
    struct string_buffer text = string_buffer_wrap(result.text, sizeof result.text);
    string_buffer_append_number(&text, nanoseconds / unit->size);
    if (unit->size > 1 && nanoseconds / unit->size < 100) {
        string_buffer_append(&text, ".");
        string_buffer_append_number(&text, nanoseconds % unit->size * 10 / unit->size);
    }
    string_buffer_append(&text, unit->name);
    return result;
}

#include "preload/inspect/token.h"

#include <string.h>

#include "runtime/base/clock.h"
#include "runtime/base/string_buffer.h"

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static int fold_case(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

struct token token_trim(const char *start, const char *end) {
    while (start < end && is_space(*start))
        start++;
    while (end > start && is_space(end[-1]))
        end--;
    return (struct token){start, end};
}

struct token token_from_string(const char *string) {
    return token_trim(string, string + strlen(string));
}

bool token_equals(struct token token, const char *string) {
    for (; token.start < token.end; token.start++, string++)
        if (fold_case(*token.start) != fold_case(*string))
            return false;
    return !*string;
}

// Levenshtein's algorithm. `row[i]` is the distance from the first i bytes of `token` to a prefix of
// `string`.
unsigned token_get_edit_distance(struct token token, const char *string) {
    enum { MAX_LENGTH = 64 };
    unsigned row[MAX_LENGTH + 1] = {0}, length = (unsigned)MIN(token.end - token.start, MAX_LENGTH);
    for (unsigned i = 0; i <= length; i++)
        row[i] = i;
    for (; *string; string++) {
        unsigned diagonal = row[0]++;
        for (unsigned i = 1; i <= length; i++) {
            unsigned substitution = diagonal + (fold_case(token.start[i - 1]) != fold_case(*string));
            unsigned insertion_or_deletion = MIN(row[i], row[i - 1]) + 1;
            diagonal = row[i];
            row[i] = MIN(substitution, insertion_or_deletion);
        }
    }
    return row[length];
}

bool token_parse_boolean(struct token token, bool *value) {
    *value = token_equals(token, "1") || token_equals(token, "true") || token_equals(token, "yes") ||
             token_equals(token, "on");
    return *value || token_equals(token, "0") || token_equals(token, "false") || token_equals(token, "no") ||
           token_equals(token, "off");
}

bool token_parse_number(struct token token, uint64_t min_value, uint64_t max_value, uint64_t *number) {
    uint64_t value;
    if (string_parse_number(token.start + (*token.start == '+'), 10, &value) != token.end ||
        value < min_value || value > max_value)
        return false;
    *number = value;
    return true;
}

// A list of units ends with a size of 0.
struct unit {
    char name[4];
    uint64_t size;
};

static uint64_t find_unit_size(struct token name, const struct unit *unit) {
    while (unit->size && !token_equals(name, unit->name))
        unit++;
    return unit->size;
}

// Parses a decimal number and an optional unit. The library cannot use floating point.
static bool parse_quantity(struct token token, const struct unit *units, uint64_t default_unit_size,
                           uint64_t *quantity) {
    uint64_t digits = 0, divisor = 1;
    bool has_point = false, has_digit = false;
    const char *next = token.start + (*token.start == '+');
    for (; next < token.end && (is_digit(*next) || (*next == '.' && !has_point)); next++) {
        if (*next == '.') {
            has_point = true;
            continue;
        }
        has_digit = true;
        if (__builtin_mul_overflow(digits, 10, &digits) ||
            __builtin_add_overflow(digits, *next - '0', &digits) ||
            __builtin_mul_overflow(divisor, has_point ? 10 : 1, &divisor))
            return false;
    }
    uint64_t unit_size =
        next == token.end ? default_unit_size : find_unit_size(token_trim(next, token.end), units);
    if (!has_digit || !unit_size || __builtin_mul_overflow(digits, unit_size, &digits))
        return false;
    *quantity = digits / divisor;
    return true;
}

bool token_parse_duration(struct token token, uint64_t default_unit_ns, uint64_t *nanoseconds) {
    static const struct unit units[] = {
        {"us", MICROSECOND}, {"ms", MILLISECOND},  {"s", SECOND},        {"sec", SECOND},
        {"m", 60 * SECOND},  {"min", 60 * SECOND}, {"h", 3600 * SECOND}, {"", 0}};
    return parse_quantity(token, units, default_unit_ns, nanoseconds);
}

bool token_parse_size(struct token token, uint64_t default_unit_bytes, uint64_t *bytes) {
    static const struct unit units[] = {{"k", 1 << 10},   {"kb", 1 << 10},  {"kib", 1 << 10}, {"m", 1 << 20},
                                        {"mb", 1 << 20},  {"mib", 1 << 20}, {"g", 1 << 30},   {"gb", 1 << 30},
                                        {"gib", 1 << 30}, {"", 0}};
    return parse_quantity(token, units, default_unit_bytes, bytes);
}

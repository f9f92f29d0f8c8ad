// Parsing the values that users type in settings and options, independently of the program's locale.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A substring of a NUL-terminated string, without leading or trailing whitespace.
struct token {
    const char *start, *end;
};

struct token token_trim(const char *start, const char *end);
struct token token_from_string(const char *string);

// Both ignore ASCII case. The edit distance considers only the first 64 bytes of `token`.
bool token_equals(struct token token, const char *string);
unsigned token_get_edit_distance(struct token token, const char *string);

// Each of these returns false if `token` is invalid.

bool token_parse_boolean(struct token token, bool *value);
bool token_parse_number(struct token token, uint64_t min_value, uint64_t max_value, uint64_t *number);

// Parses "250ms", "1.5 s", "2m" or "1h". A number without a unit is multiplied by `default_unit_ns`.
bool token_parse_duration(struct token token, uint64_t default_unit_ns, uint64_t *nanoseconds);

// Parses "512K", "64 MB" or "1.5GiB". Every unit is a power of 1024.
bool token_parse_size(struct token token, uint64_t default_unit_bytes, uint64_t *bytes);

// Building and parsing strings.
#include "runtime/base/string_buffer.h"

#include <criterion/criterion.h>
#include <string.h>

Test(string_buffer, truncates_at_capacity_and_stays_terminated) {
    const char expected[] = "ab0cd18446744073709551615";
    for (size_t capacity = 1; capacity <= sizeof expected + 1; capacity++) {
        char buffer[sizeof expected + 2];
        memset(buffer, '#', sizeof buffer);
        struct string_buffer text = string_buffer_wrap(buffer, capacity);
        cr_assert_str_empty(buffer);
        string_buffer_append(&text, "ab");
        string_buffer_append_number(&text, 0);
        string_buffer_append_bytes(&text, "cde", 2);
        string_buffer_append_number(&text, UINT64_MAX);
        cr_assert_eq(text.length, MIN(capacity, sizeof expected) - 1);
        cr_assert_eq(strlen(buffer), text.length);
        cr_assert_eq(strncmp(buffer, expected, text.length), 0);
        cr_assert_eq(buffer[capacity], '#');
    }
}

Test(string_buffer, finds_prefixes_and_bytes) {
    cr_assert_str_eq(string_skip_prefix("/proc/1", "/proc/"), "1");
    cr_assert_str_eq(string_skip_prefix("a", ""), "a");
    cr_assert_null(string_skip_prefix("/pro", "/proc"));
    cr_assert_null(string_skip_prefix("/prod", "/proc"));
    cr_assert_str_eq(string_find_byte("a:b:c", ':'), ":b:c");
    cr_assert_str_empty(string_find_byte("abc", ':'));
}

static void assert_parses_as(const char *string, unsigned base, uint64_t value, const char *rest) {
    uint64_t number;
    cr_assert_str_eq(string_parse_number(string, base, &number), rest);
    cr_assert_eq(number, value, "%s", string);
}

Test(string_buffer, parses_up_to_the_first_non_digit) {
    assert_parses_as("007 ", 10, 7, " ");
    assert_parses_as("19af", 10, 19, "af");
    assert_parses_as("19afg", 16, 0x19af, "g");
    assert_parses_as("18446744073709551615", 10, UINT64_MAX, "");
    assert_parses_as("ffffffffffffffff-", 16, UINT64_MAX, "-");
}

Test(string_buffer, rejects_missing_digits_and_overflow) {
    const char *const invalid[] = {
        "", "-1", " 1", "a", "/", ":", "18446744073709551616", "100000000000000000000"};
    uint64_t number;
    for (size_t i = 0; i < ARRAY_SIZE(invalid); i++)
        cr_assert_null(string_parse_number(invalid[i], 10, &number), "%s", invalid[i]);
    cr_assert_null(string_parse_number("10000000000000000", 16, &number));
}

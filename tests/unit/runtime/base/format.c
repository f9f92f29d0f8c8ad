// printf-style formatting, compared with libc's snprintf.
#include <criterion/criterion.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "runtime/base/string_buffer.h"

enum { MAX_CAPACITY = 128 };

// Compares the output at every capacity, which covers truncation.
__attribute__((format(printf, 1, 2))) static void assert_matches_libc(const char *format, ...) {
    for (size_t capacity = 1; capacity <= MAX_CAPACITY; capacity++) {
        char expected[MAX_CAPACITY];
        char actual[MAX_CAPACITY];
        struct string_buffer buffer = string_buffer_wrap(actual, capacity);
        va_list arguments;
        va_start(arguments, format);
        string_buffer_append_vformat(&buffer, format, arguments);
        va_end(arguments);
        va_start(arguments, format);
        cr_assert_lt(vsnprintf(expected, capacity, format, arguments), MAX_CAPACITY);
        va_end(arguments);
        cr_assert_str_eq(actual, expected, "\"%s\" gave \"%s\", expected \"%s\"", format, actual, expected);
    }
}

Test(format, integers_match_libc) {
    assert_matches_libc("%d %d %d %d", 0, -1, INT_MIN, INT_MAX);
    assert_matches_libc("%ld %lld", LONG_MIN, LLONG_MAX);
    assert_matches_libc("%u %lu %zu", UINT_MAX, ULONG_MAX, SIZE_MAX);
    assert_matches_libc("%x %x %lx %p", 0U, UINT_MAX, 0x123456789abcdef0UL, (void *)0x7f00);
}

Test(format, widths_and_flags_match_libc) {
    assert_matches_libc("[%5d][%-5d][%05d][%2d]", -42, -42, -42, 12345);
    assert_matches_libc("[%08x][%12p][%*d][%3c]", 0xbeefU, (void *)0x10, 4, 7, 'c');
    assert_matches_libc("[%6s][%-6s][%1s][%-*s]", "ab", "ab", "abc", 3, "");
}

Test(format, strings_and_literals_match_libc) {
    const char unterminated[] = {'a', 'b'};
    assert_matches_libc("[%.2s][%.0s][%.9s][%5.1s]", "abc", "abc", "abc", "abc");
    assert_matches_libc("%.*s", (int)sizeof unterminated, unterminated);
    assert_matches_libc("100%% %c%s.", 'a', "%d");
}

Test(format, names_common_errno_values_and_numbers_the_others) {
    cr_assert_eq(strcmp(get_errno_name(-EBADF).text, "EBADF"), 0);
    cr_assert_eq(strcmp(get_errno_name(-ECHILD).text, "errno 10"), 0);
    cr_assert_eq(strcmp(get_errno_name(-EPROTO).text, "errno 71"), 0);
}

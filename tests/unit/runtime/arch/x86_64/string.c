// The library's own string routines, which replace libc's in this test program too.
#include <string.h>

#include "tests/unit/support.h"

enum { BUFFER_BYTES = 128, OFFSET_COUNT = 40 };

// Volatile, so that the compiler calls the routines instead of evaluating them at compile time.
static void *(*volatile call_memmove)(void *, const void *, size_t) = memmove;
static void *(*volatile call_memcpy)(void *, const void *, size_t) = memcpy;
static void *(*volatile call_memset)(void *, int, size_t) = memset;
static int (*volatile call_memcmp)(const void *, const void *, size_t) = memcmp;
static size_t (*volatile call_strlen)(const char *) = strlen;

static uint8_t bytes[BUFFER_BYTES];

static void fill_with_indices(void) {
    for (size_t i = 0; i < BUFFER_BYTES; i++)
        bytes[i] = (uint8_t)i;
}

Test(string, the_routines_under_test_are_not_libcs) {
    extern const char __executable_start[], etext[];
    const uintptr_t routines[] = {(uintptr_t)call_memmove, (uintptr_t)call_memcpy, (uintptr_t)call_memset,
                                  (uintptr_t)call_memcmp, (uintptr_t)call_strlen};
    for (size_t i = 0; i < ARRAY_SIZE(routines); i++)
        cr_assert(routines[i] >= (uintptr_t)__executable_start && routines[i] < (uintptr_t)etext);
}

static void check_copy(void *(*routine)(void *, const void *, size_t), size_t to, size_t from, size_t size) {
    fill_with_indices();
    require(routine(bytes + to, bytes + from, size) == bytes + to);
    for (size_t i = 0; i < BUFFER_BYTES; i++)
        require(bytes[i] == (i - to < size ? i - to + from : i));
}

Test(string, copies_at_every_overlap_and_size) {
    for (size_t size = 0; size <= OFFSET_COUNT; size++) {
        for (size_t to = 0; to < OFFSET_COUNT; to++) {
            for (size_t from = 0; from < OFFSET_COUNT; from++)
                check_copy(call_memmove, to, from, size);
            check_copy(call_memcpy, to, BUFFER_BYTES - OFFSET_COUNT, size);
        }
    }
}

Test(string, fills_with_the_low_byte) {
    for (size_t size = 0; size < BUFFER_BYTES - 3; size++) {
        fill_with_indices();
        require(call_memset(bytes + 3, 0x1ee, size) == bytes + 3);
        for (size_t i = 0; i < BUFFER_BYTES; i++)
            require(bytes[i] == (i - 3 < size ? 0xee : i));
    }
}

Test(string, compares_unsigned_bytes_up_to_the_first_difference) {
    cr_assert_eq(call_memcmp("a", "b", 0), 0);
    cr_assert_eq(call_memcmp("a\0cx", "a\0cy", 3), 0);
    cr_assert_lt(call_memcmp("a\0az", "a\0ba", 4), 0);
    cr_assert_gt(call_memcmp("\x80", "\x7f", 1), 0);
}

Test(string, strlen_counts_up_to_the_first_zero) {
    cr_assert_eq(call_strlen(""), 0);
    cr_assert_eq(call_strlen("ab\xff\0d"), 3);
}

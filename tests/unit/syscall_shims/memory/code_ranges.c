// The record of the program's patchable code.
#include "syscall_shims/memory/code_ranges.h"

#include <criterion/criterion.h>
#include <sys/mman.h>

enum { RX = PROT_READ | PROT_EXEC, RWX = RX | PROT_WRITE };

static uintptr_t get_page_address(uintptr_t index) {
    return 0x100000 + index * PAGE_BYTES;
}

static void record_pages(uintptr_t first_index, size_t page_count, int protection) {
    code_ranges_record(get_page_address(first_index), page_count * PAGE_BYTES, protection);
}

Test(code_ranges, keeps_the_last_protection_of_each_page) {
    record_pages(0, 6, RX);
    record_pages(1, 1, RWX);
    record_pages(2, 1, PROT_EXEC);
    record_pages(3, 1, PROT_READ | PROT_WRITE);
    record_pages(4, 1, RX | PROT_GROWSDOWN);
    const int expected[] = {RX, RWX, PROT_NONE, PROT_NONE, RX, RX, PROT_NONE};
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        cr_expect_eq(code_ranges_get_protection(get_page_address(i)), expected[i], "page %zu", i);
}

Test(code_ranges, rounds_the_length_up_and_ignores_an_invalid_range) {
    code_ranges_record(get_page_address(0), 1, RX);
    code_ranges_record(get_page_address(0) + 1, PAGE_BYTES, PROT_NONE);
    code_ranges_record(get_page_address(0), SIZE_MAX, PROT_NONE);
    cr_assert_eq(code_ranges_get_uniform_protection(get_page_address(0), PAGE_BYTES), RX);
    cr_assert_eq(code_ranges_get_uniform_protection(get_page_address(0), PAGE_BYTES + 1), PROT_NONE);
}

Test(code_ranges, is_affected_only_by_changes_from_or_to_code) {
    record_pages(1, 2, RX);
    cr_assert(code_ranges_is_affected(get_page_address(0), PAGE_BYTES + 1, PROT_NONE));
    cr_assert(code_ranges_is_affected(get_page_address(0), PAGE_BYTES, RX));
    cr_assert_not(code_ranges_is_affected(get_page_address(0), PAGE_BYTES, PROT_READ));
    cr_assert_not(code_ranges_is_affected(get_page_address(2), 0, PROT_NONE));
}

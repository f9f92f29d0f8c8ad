// Sets of address ranges.
#include "syscall_shims/memory/ranges.h"

#include "tests/unit/support.h"

enum { ADDRESS_COUNT = 2000 };

static struct range_set set;

static void add_range(uintptr_t start, uintptr_t end, uintptr_t value) {
    lock_acquire(&set.lock, RANK_SHARED_RANGES);
    require(ranges_add(&set, (struct range){start, end, (void *)value}));
    lock_release(&set.lock);
}

static bool remove_range(uintptr_t start, uintptr_t end) {
    lock_acquire(&set.lock, RANK_SHARED_RANGES);
    bool is_removed = ranges_remove(&set, start, end);
    lock_release(&set.lock);
    return is_removed;
}

// `values` has the value at each address, or 0. No two adjacent ranges have the same.
static void compare_with_model(const uintptr_t *values, uintptr_t start, uintptr_t end) {
    uintptr_t highest = end;
    while (highest > start && !values[highest - 1])
        highest--;
    struct range found;
    require(ranges_find(&set, start, end, &found) == (highest > start));
    if (highest == start)
        return;
    uintptr_t value = values[highest - 1];
    uintptr_t lowest = highest - 1;
    while (lowest && values[lowest - 1] == value)
        lowest--;
    while (values[highest] == value)
        highest++;
    require(found.start == lowest && found.end == highest && found.value == (void *)value);
}

Test(ranges, agree_with_a_value_for_each_address) {
    static uintptr_t values[ADDRESS_COUNT + 100];
    for (uintptr_t round = 1; round < 30000; round++) {
        uintptr_t start = get_random_below(ADDRESS_COUNT);
        uintptr_t end = start + 1 + get_random_below(get_random_below(20) ? 5 : 60);
        uintptr_t value = get_random_below(3) ? round : 0;
        if (value)
            add_range(start, end, value);
        else
            require(remove_range(start, end));
        for (uintptr_t address = start; address < end; address++)
            values[address] = value;
        compare_with_model(values, end, end + 1);
        start = get_random_below(ADDRESS_COUNT);
        compare_with_model(values, start, start + 1 + get_random_below(8));
    }
    cr_assert_gt(set.capacity, PAGE_BYTES / sizeof(struct range), "the array never grew");
    cr_assert(remove_range(0, UINTPTR_MAX));
    cr_assert_eq(set.count, 0);
}

Test(ranges, mmap_failure_changes_nothing) {
    struct range found;
    cr_assert_not(ranges_find(&set, 0, UINTPTR_MAX, &found));
    do
        add_range(10 * set.count, 10 * set.count + 5, 1);
    while (set.count < set.capacity);

    sys_guard = fail_mmap;
    lock_acquire(&set.lock, RANK_SHARED_RANGES);
    cr_assert_not(ranges_add(&set, (struct range){6, 7, NULL}));
    cr_assert_not(ranges_remove(&set, 2, 3));
    cr_assert(ranges_find(&set, 2, 8, &found));
    cr_assert(found.start == 0 && found.end == 5);
    cr_assert(ranges_remove(&set, 2, 5), "only a split needs more capacity");
    lock_release(&set.lock);
}

// The writer's ranges lie above this one, so each change moves it within the array.
enum { FIXED_START = 10, FIXED_END = 20, MODIFIED_START = 30, READER_COUNT = 2 };
static _Atomic bool writer_is_done;
static _Atomic uint32_t error_count;

static void *write_or_read(void *index) {
    if (!index) {
        for (int round = 0; round < 20000; round++) {
            uintptr_t start = MODIFIED_START + 2 * get_random_below(ADDRESS_COUNT);
            lock_acquire(&set.lock, RANK_SHARED_RANGES);
            error_count += !ranges_remove(&set, start, start + 2);
            error_count +=
                get_random_below(2) && !ranges_add(&set, (struct range){start, start + 2, (void *)start});
            lock_release(&set.lock);
        }
        writer_is_done = true;
    }
    do {
        struct range found;
        error_count += !ranges_find(&set, 0, MODIFIED_START, &found) || found.start != FIXED_START;
        error_count += ranges_find(&set, FIXED_END, MODIFIED_START, &found);
        uintptr_t start = MODIFIED_START + 2 * get_random_below(ADDRESS_COUNT);
        error_count += ranges_find(&set, start, start + 1, &found) &&
                       (found.start != start || found.end != start + 2 || found.value != (void *)start);
    } while (!writer_is_done);
    return NULL;
}

Test(ranges, readers_never_see_a_partial_update) {
    add_range(FIXED_START, FIXED_END, 1);
    run_threads(1 + READER_COUNT, write_or_read);
    cr_assert_eq(error_count, 0);
}

#include "syscall_shims/memory/ranges.h"

#include <string.h>

// Returns the index of the first range that starts below `address`.
static uint32_t find_first_below(const struct range *ranges, uint32_t count, uintptr_t address) {
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (ranges[middle].start < address)
            count = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool ranges_find(const struct range_set *set, uintptr_t start, uintptr_t end, struct range *found) {
    for (unsigned round_count = 0;; backoff(&round_count)) {
        uint32_t version = load_acquire(&set->version);
        uint32_t count = load_acquire(&set->count);
        const struct range *ranges = load_acquire(&set->ranges);
        uint32_t index = find_first_below(ranges, count, end);
        bool overlaps = index < count && ranges[index].end > start;
        if (overlaps)
            *found = ranges[index];
        atomic_thread_fence(memory_order_acquire);
        if (likely(version % 2 == 0 && version == load_relaxed(&set->version)))
            return overlaps;
    }
}

static bool reserve_entries(struct range_set *set, uint32_t extra_count) {
    if (set->count + extra_count <= set->capacity)
        return true;
    uint32_t capacity = MAX(2 * set->capacity, (uint32_t)(PAGE_BYTES / sizeof(struct range)));
    struct range *ranges = pages_map(capacity * sizeof *ranges);
    if (!ranges)
        return false;
    if (set->count)
        memcpy(ranges, set->ranges, set->count * sizeof *ranges);
    set->ranges = ranges;
    set->capacity = capacity;
    return true;
}

// Replaces the ranges at indexes [first, last) with `count` ranges.
static void replace_ranges(struct range_set *set, uint32_t first, uint32_t last,
                           const struct range *replacements, uint32_t count) {
    struct range *ranges = set->ranges;
    set->version++;
    memmove(ranges + first + count, ranges + last, (set->count - last) * sizeof *ranges);
    memcpy(ranges + first, replacements, count * sizeof *ranges);
    set->count += count - (last - first);
    set->version++;
}

// Replaces whatever is in [start, end) with `new_range`, or with nothing if that is NULL.
static bool replace_interval(struct range_set *set, uintptr_t start, uintptr_t end,
                             const struct range *new_range) {
    ASSERT_LOCK_HELD(&set->lock);
    DEBUG_ASSERT(start < end);
    uint32_t first = find_first_below(set->ranges, set->count, end);
    uint32_t last = first;
    while (last < set->count && set->ranges[last].end > start)
        last++;
    if (first == last && !new_range)
        return true;
    struct range replacements[3];
    uint32_t count = 0;
    if (first < last && set->ranges[first].end > end)
        replacements[count++] = (struct range){end, set->ranges[first].end, set->ranges[first].value};
    if (new_range)
        replacements[count++] = *new_range;
    if (first < last && set->ranges[last - 1].start < start)
        replacements[count++] =
            (struct range){set->ranges[last - 1].start, start, set->ranges[last - 1].value};
    if (count > last - first && !reserve_entries(set, count - (last - first)))
        return false;
    replace_ranges(set, first, last, replacements, count);
    return true;
}

bool ranges_add(struct range_set *set, struct range range) {
    return replace_interval(set, range.start, range.end, &range);
}

bool ranges_remove(struct range_set *set, uintptr_t start, uintptr_t end) {
    return replace_interval(set, start, end, NULL);
}

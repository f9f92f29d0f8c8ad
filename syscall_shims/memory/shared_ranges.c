#include "syscall_shims/memory/shared_ranges.h"

#include "syscall_shims/memory/ranges.h"

// Each range's value is the thread that is unmapping it, or NULL.
static PER_PROCESS_WRITTEN struct range_set shared_ranges;

bool shared_ranges_contains(uintptr_t address) {
    struct range found;
    for (unsigned round_count = 0; ranges_find(&shared_ranges, address, address + 1, &found);
         backoff(&round_count))
        if (likely(!found.value))
            return true;
    return false;
}

bool shared_ranges_overlaps(uintptr_t start, size_t length) {
    struct range found;
    return length && ranges_find(&shared_ranges, start, start + length, &found);
}

size_t shared_ranges_get_length(uintptr_t start) {
    struct range found;
    return ranges_find(&shared_ranges, start, start + 1, &found) ? found.end - start : 0;
}

bool shared_ranges_add(uintptr_t start, size_t length) {
    lock_acquire(&shared_ranges.lock, RANK_SHARED_RANGES);
    bool is_added =
        ranges_add(&shared_ranges, (struct range){start, align_up(start + length, PAGE_BYTES), NULL});
    lock_release(&shared_ranges.lock);
    return is_added;
}

enum unmap_step { MARK, UNMARK, REMOVE };

static void update_ranges(struct thread *t, uintptr_t start, size_t length, enum unmap_step step) {
    // The kernel rejects a misaligned `start` before it changes anything.
    if (start % PAGE_BYTES || !shared_ranges_overlaps(start, length))
        return;
    lock_acquire(&shared_ranges.lock, RANK_SHARED_RANGES);
    struct range found;
    for (uintptr_t end = align_up(start + length, PAGE_BYTES);
         start < end && ranges_find(&shared_ranges, start, end, &found); end = found.start) {
        // Only MARK splits a range, so the other steps cannot fail.
        const struct range part = {MAX(found.start, start), MIN(found.end, end), step == MARK ? t : NULL};
        if (step == MARK || (step == UNMARK && found.value == t))
            ranges_add(&shared_ranges, part);
        else if (found.value == t)
            ranges_remove(&shared_ranges, part.start, part.end);
    }
    lock_release(&shared_ranges.lock);
}

void shared_ranges_begin_unmap(struct thread *t, uintptr_t start, size_t length) {
    update_ranges(t, start, length, MARK);
}

void shared_ranges_end_unmap(struct thread *t, uintptr_t start, size_t length, bool has_succeeded) {
    update_ranges(t, start, length, has_succeeded ? REMOVE : UNMARK);
}

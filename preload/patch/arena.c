#include "preload/patch/arena.h"

#include "preload/patch/patch_lock.h"
#include "preload/patch/rewriter.h"
#include "runtime/arch/arch.h"

#include <sys/mman.h>

enum {
    ARENA_SIZE = 256 * 1024,
    SLOT_COUNT = ARENA_SIZE / TRAMPOLINE_SIZE,
    MAX_ARENAS = 64,
    MAX_SEARCH_STEP = 16 * 1024 * 1024,
    // No arena is mapped below this, so that a null pointer with an offset still faults.
    MIN_ADDRESS = 1024 * 1024,
    PROTECTION = PROT_READ | PROT_EXEC,
};

struct arena {
    uintptr_t start;
    uint64_t used_bitmap[SLOT_COUNT / 64]; // one bit for each trampoline
};

static LARGE_BSS struct arena arenas[MAX_ARENAS];
static atomic_size_t arena_count;
// Address space for the first arena. A program may map every free address near libc before its first thread.
static LARGE_BSS _Alignas(PAGE_BYTES) char first_arena_space[ARENA_SIZE];

static bool is_in_range(uintptr_t start, uintptr_t code) {
    return (start > code ? start - code : code - start) < TRAMPOLINE_MAX_DISTANCE;
}

static uintptr_t map_arena_at(uintptr_t address, int flags) {
    long result = SYS(mmap, address, ARENA_SIZE, PROTECTION, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return sys_failed(result) ? 0 : (uintptr_t)result;
}

// Uses the address that the kernel chooses if it is in range of `code`, and otherwise searches below
// `object_start`. The heap or the stack may need the addresses above the object. Returns 0 on failure.
static uintptr_t map_arena_near(uintptr_t code, uintptr_t object_start) {
    if (arena_count == 0 && is_in_range((uintptr_t)first_arena_space, code))
        return map_arena_at((uintptr_t)first_arena_space, MAP_FIXED);
    uintptr_t start = map_arena_at(0, 0);
    if (start == 0 || is_in_range(start, code))
        return start;
    SYS(munmap, start, ARENA_SIZE);

    start = object_start - object_start % ARENA_SIZE;
    for (size_t step = ARENA_SIZE; start >= MIN_ADDRESS + step && is_in_range(start - step, code);) {
        start -= step;
        if (map_arena_at(start, MAP_FIXED_NOREPLACE))
            return start;
        if (step < MAX_SEARCH_STEP)
            step *= 2;
    }
    return 0;
}

static bool is_slot_used(const struct arena *arena, size_t slot) {
    return arena->used_bitmap[slot / 64] >> slot % 64 & 1;
}

// Returns the first slot of a free range of `size` bytes, or SLOT_COUNT.
static size_t find_free_slots(const struct arena *arena, size_t size) {
    for (size_t slot = 0, free_count = 0; slot < SLOT_COUNT; slot++) {
        free_count = is_slot_used(arena, slot) ? 0 : free_count + 1;
        if (free_count == size / TRAMPOLINE_SIZE)
            return slot + 1 - free_count;
    }
    return SLOT_COUNT;
}

static struct arena *find_or_map_arena(size_t size, uintptr_t code, uintptr_t object_start) {
    ASSERT_PATCH_LOCK_HELD();
    size_t count = load_relaxed(&arena_count);
    for (size_t i = 0; i < count; i++)
        if (is_in_range(arenas[i].start, code) && find_free_slots(&arenas[i], size) < SLOT_COUNT)
            return &arenas[i];

    uintptr_t start = count < MAX_ARENAS ? map_arena_near(code, object_start) : 0;
    if (start == 0)
        return NULL;
    arenas[count].start = start;
    store_release(&arena_count, count + 1);
    return &arenas[count];
}

bool arena_reserve(uintptr_t code, uintptr_t object_start) {
    return is_in_range((uintptr_t)first_arena_space, code) ||
           find_or_map_arena(TRAMPOLINE_SIZE, code, object_start);
}

uintptr_t arena_allocate(size_t size, uintptr_t code, uintptr_t object_start) {
    ASSERT(size % TRAMPOLINE_SIZE == 0 && size <= ARENA_SIZE);
    struct arena *arena = find_or_map_arena(size, code, object_start);
    if (!arena)
        return 0;
    size_t first_slot = find_free_slots(arena, size);
    for (size_t slot = first_slot; slot < first_slot + size / TRAMPOLINE_SIZE; slot++)
        arena->used_bitmap[slot / 64] |= 1UL << slot % 64;
    return arena->start + first_slot * TRAMPOLINE_SIZE;
}

void arena_free_for_code(uintptr_t start, size_t length) {
    ASSERT_PATCH_LOCK_HELD();
    for (struct arena *arena = arenas; length && arena < arenas + arena_count; arena++)
        for (size_t slot = 0; slot < SLOT_COUNT; slot++)
            if (is_slot_used(arena, slot) &&
                rewriter_get_original_pc(arena->start + slot * TRAMPOLINE_SIZE) - start < length)
                arena->used_bitmap[slot / 64] &= ~(1UL << slot % 64);
}

void arena_visit_trampolines(void (*visit)(uintptr_t trampoline)) {
    ASSERT_PATCH_LOCK_HELD();
    for (const struct arena *arena = arenas; arena < arenas + arena_count; arena++)
        for (size_t slot = 0; slot < SLOT_COUNT; slot++)
            if (is_slot_used(arena, slot))
                visit(arena->start + slot * TRAMPOLINE_SIZE);
}

bool arena_set_writable(uintptr_t start, size_t size, bool is_writable) {
    ASSERT_PATCH_LOCK_HELD();
    ASSERT(arena_contains(start));
    size_t page_offset = start % PAGE_BYTES;
    return SYS(mprotect, start - page_offset, page_offset + size,
               PROTECTION | (is_writable ? PROT_WRITE : 0)) == 0;
}

bool arena_contains(uintptr_t address) {
    size_t count = load_acquire(&arena_count);
    for (size_t i = 0; i < count; i++)
        if (address - arenas[i].start < ARENA_SIZE)
            return true;
    return false;
}

#include "runtime/core/g_table.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "runtime/base/allocator.h"

enum { SLAB_BYTES = G_SLAB_SLOTS * G_SLOT_BYTES, MAX_SLAB_COUNT = G_SLOT_LIMIT / G_SLAB_SLOTS };
enum { FIRST_BATCH_SLOTS = 4 };
_Static_assert(SLAB_BYTES % PAGE_BYTES == 0, "SLAB_BYTES must be a multiple of PAGE_BYTES");

PER_PROCESS_WRITTEN struct g_table g_table;
// RLIMIT_AS is finite. The Ps then cache no free Gs, since another P might be unable to map more.
static PER_PROCESS _Atomic bool is_address_space_limited;

bool g_table_init(void) {
    g_table.slabs = pages_map(MAX_SLAB_COUNT * sizeof *g_table.slabs);
    return g_table.slabs;
}

bool g_table_is_address_space_limited(void) {
    return is_address_space_limited;
}

struct g *g_table_get_slot(uint32_t slot) {
    if (slot / G_SLAB_SLOTS >= load_acquire(&g_table.slab_count))
        return NULL;
    return (struct g *)(g_table.slabs[slot / G_SLAB_SLOTS].slots +
                        (size_t)(slot % G_SLAB_SLOTS) * G_SLOT_BYTES);
}

// Returns the memory for the slab with index `count`. Each mapping adds half as many slabs again, unless
// address space is limited. Slabs mapped one at a time would be interleaved with thread stacks, and each
// would retain a mapping and a page table after those stacks are unmapped.
static char *map_slab(uint32_t count) {
    ASSERT_LOCK_HELD(&g_table.lock);
    if (count < g_table.mapped_slab_count)
        return g_table.slabs[count - 1].slots + SLAB_BYTES;
    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_AS, NULL, &limit);
    is_address_space_limited = limit.rlim_cur != RLIM_INFINITY;
    uint32_t new_slab_count = MIN(is_address_space_limited ? 1 : count / 2 + 1, MAX_SLAB_COUNT - count);
    char *slots = new_slab_count ? pages_map((size_t)new_slab_count * SLAB_BYTES) : NULL;
    if (slots)
        g_table.mapped_slab_count += new_slab_count;
    return slots;
}

// Prefers the lowest index, so that the higher slabs become empty when the thread count falls.
static struct g_slab *find_free_slab(void) {
    ASSERT_LOCK_HELD(&g_table.lock);
    uint32_t count = load_relaxed(&g_table.slab_count);
    while (g_table.first_free_slab < count && !g_table.slabs[g_table.first_free_slab].free)
        g_table.first_free_slab++;
    struct g_slab *slab = &g_table.slabs[g_table.first_free_slab];
    if (g_table.first_free_slab < count)
        return slab;
    char *slots = map_slab(count);
    if (!slots)
        return NULL;
    *slab = (struct g_slab){.slots = slots, .free = UINT64_MAX};
    store_release(&g_table.slab_count, count + 1);
    return slab;
}

// Fills `gs` from its end with up to `max_count` free Gs of one slab, and returns their number.
static NOINLINE uint32_t alloc_slots(struct g **gs, uint32_t max_count) {
    lock_acquire(&g_table.lock, RANK_G_TABLE);
    struct g_slab *slab = find_free_slab();
    uint32_t count = 0;
    if (slab) {
        slab->resident = slab->was_recently_used = true;
        // A process with few threads touches only the first page.
        if (slab == g_table.slabs && (slab->free | ((1UL << FIRST_BATCH_SLOTS) - 1)) == UINT64_MAX)
            max_count = MIN(max_count, FIRST_BATCH_SLOTS);
        for (uint64_t free = slab->free; free && count < max_count; free &= free - 1)
            count++;
        for (uint32_t i = count; i--; slab->free &= slab->free - 1) {
            uint32_t slot = g_table.first_free_slab * G_SLAB_SLOTS + (uint32_t)__builtin_ctzl(slab->free);
            gs[i] = g_table_get_slot(slot);
            gs[i]->slot = slot % G_SLOT_LIMIT;
        }
    }
    lock_release(&g_table.lock);
    return count;
}

static NOINLINE void free_slots(struct g *const *gs, uint32_t count) {
    lock_acquire(&g_table.lock, RANK_G_TABLE);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = gs[i]->slot / G_SLAB_SLOTS;
        DEBUG_ASSERT(!(g_table.slabs[index].free >> gs[i]->slot % G_SLAB_SLOTS & 1));
        g_table.slabs[index].free |= 1UL << gs[i]->slot % G_SLAB_SLOTS;
        g_table.first_free_slab = MIN(g_table.first_free_slab, index);
    }
    lock_release(&g_table.lock);
}

struct g *g_table_get(struct g_cache *cache) {
    struct g *g = NULL;
    if (unlikely(!cache)) {
        alloc_slots(&g, 1);
    } else {
        if (unlikely(!cache->count))
            cache->count = alloc_slots(cache->gs, is_address_space_limited ? 1 : G_SLAB_SLOTS);
        if (cache->count)
            g = cache->gs[--cache->count];
    }
    if (g) {
        store_relaxed(&g->pending_work, 0);
        store_relaxed(&g->cpu_ns, 0);
        g->usage = (struct g_usage){0};
        g->switch_flags = 0;
    }
    return g;
}

void g_table_put(struct g_cache *cache, struct g *g) {
    if (unlikely(!cache || load_relaxed(&is_address_space_limited))) {
        free_slots(&g, 1);
        return;
    }
    if (unlikely(cache->count == G_CACHE_SLOTS)) {
        cache->count -= G_SLAB_SLOTS;
        free_slots(cache->gs + cache->count, G_SLAB_SLOTS);
    }
    cache->gs[cache->count++] = g;
}

void g_table_flush(struct g_cache *cache) {
    free_slots(cache->gs, cache->count);
    cache->count = 0;
}

bool g_table_trim(void) {
    bool may_discard_more = false;
    for (uint32_t i = 1; i < g_table.slab_count; i++) {
        struct g_slab *slab = &g_table.slabs[i];
        lock_acquire(&g_table.lock, RANK_G_TABLE);
        if (slab->resident && slab->free == UINT64_MAX) {
            may_discard_more |= slab->was_recently_used;
            if (!slab->was_recently_used) {
                SYS(madvise, slab->slots, SLAB_BYTES, MADV_DONTNEED);
                slab->resident = false;
                slab->trim_count++;
            }
            slab->was_recently_used = false;
        }
        lock_release(&g_table.lock);
    }
    return may_discard_more;
}

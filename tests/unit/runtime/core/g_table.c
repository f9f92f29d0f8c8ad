// The table of Gs, and the Ps' caches in front of it.
#include "runtime/core/g_table.h"

#include "tests/unit/support.h"

enum { SLAB_COUNT = 5, G_COUNT = SLAB_COUNT * G_SLAB_SLOTS, THREAD_COUNT = 4 };

static struct g_cache caches[THREAD_COUNT];
static struct g *gs[G_COUNT];

static void set_up(void) {
    cr_assert(g_table_init());
}

TestSuite(g_table, .init = set_up);

static void allocate_all(struct g_cache *cache) {
    for (uint32_t i = 0; i < G_COUNT; i++) {
        gs[i] = g_table_get(cache);
        require(gs[i] && gs[i]->slot == i && g_table_get_slot(i) == gs[i]);
    }
}

static uint32_t count_free_slots(void) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < g_table.slab_count; i++)
        count += (uint32_t)__builtin_popcountl(g_table.slabs[i].free);
    return count;
}

Test(g_table, allocates_the_lowest_free_slot) {
    cr_assert_null(g_table_get_slot(0));
    allocate_all(NULL);
    cr_assert_null(g_table_get_slot(G_COUNT));
    g_table_put(NULL, gs[G_COUNT - 1]);
    g_table_put(NULL, gs[3]);
    g_table_put(NULL, gs[G_SLAB_SLOTS]);
    cr_assert_eq(g_table_get(NULL), gs[3]);
    cr_assert_eq(g_table_get(NULL), gs[G_SLAB_SLOTS]);
    cr_assert_eq(g_table_get(NULL), gs[G_COUNT - 1]);
    cr_assert_eq(g_table.slab_count, SLAB_COUNT);
}

Test(g_table, a_reused_g_is_reset) {
    struct g *g = g_table_get(caches);
    g->pending_work = PENDING_PREEMPT;
    g->switch_flags = SWITCH_LONG_TURNS | SWITCH_WAKES_EAGERLY;
    g->cpu_ns = 1;
    g_table_put(caches, g);
    cr_assert_eq(g_table_get(caches), g);
    cr_assert(!g->pending_work && !g->switch_flags && !g->cpu_ns);
}

Test(g_table, a_cache_is_bounded_and_loses_nothing) {
    allocate_all(caches);
    for (uint32_t i = 0; i < G_COUNT; i++) {
        g_table_put(caches, gs[i]);
        require(caches->count <= 2 * G_SLAB_SLOTS && caches->count + count_free_slots() == i + 1);
    }
    g_table_flush(caches);
    cr_assert_eq(count_free_slots(), G_COUNT);
    allocate_all(caches);
}

Test(g_table, trimming_discards_only_slabs_that_stayed_empty) {
    enum { IN_USE = 2 * G_SLAB_SLOTS };
    allocate_all(NULL);
    for (uint32_t i = 0; i < G_COUNT; i++) {
        gs[i]->parked_at_ms = 1;
        if (i != IN_USE)
            g_table_put(NULL, gs[i]);
    }
    cr_assert(g_table_trim());
    cr_assert_eq(gs[G_COUNT - 1]->parked_at_ms, 1);
    cr_assert_not(g_table_trim());
    for (uint32_t i = 0; i < G_COUNT; i++) {
        bool is_kept = i < G_SLAB_SLOTS || i / G_SLAB_SLOTS == IN_USE / G_SLAB_SLOTS;
        require(gs[i]->parked_at_ms == is_kept && g_table.slabs[i / G_SLAB_SLOTS].trim_count == !is_kept);
    }
    g_table_put(NULL, gs[IN_USE]);
    allocate_all(NULL);
}

Test(g_table, recovers_from_mmap_failure) {
    sys_guard = fail_mmap;
    cr_assert_null(g_table_get(NULL));
    cr_assert_null(g_table_get(caches));
    sys_guard = NULL;
    allocate_all(caches);
}

static _Atomic uint32_t double_allocation_count;

static void *allocate_and_free(void *index) {
    struct g_cache *cache = index ? &caches[(size_t)index] : NULL;
    struct g *allocated[G_COUNT];
    for (int round = 0; round < 200; round++) {
        uint32_t count = get_random_below(G_COUNT);
        for (uint32_t i = 0; i < count; i++) {
            allocated[i] = g_table_get(cache);
            double_allocation_count += atomic_exchange(&allocated[i]->permit, PERMIT_PARKED) == PERMIT_PARKED;
        }
        for (uint32_t i = 0; i < count; i++) {
            allocated[i]->permit = PERMIT_ACTIVE;
            g_table_put(cache, allocated[i]);
        }
    }
    if (cache)
        g_table_flush(cache);
    return NULL;
}

Test(g_table, no_g_is_allocated_twice) {
    run_threads(THREAD_COUNT, allocate_and_free);
    cr_assert_eq(double_allocation_count, 0);
    cr_assert_eq(count_free_slots(), g_table.slab_count * G_SLAB_SLOTS);
}

// The storage for Gs. Each has a numbered slot that is never unmapped, so a stale pointer is safe to
// dereference.
#pragma once

#include "runtime/core/g.h"

enum {
    G_SLOT_BYTES = 704, // a G and the per-thread data of the layer above
    G_SLAB_SLOTS = 64,
    G_CACHE_SLOTS = 2 * G_SLAB_SLOTS,
    G_SLOT_LIMIT = 1 << 21,
};

struct g_slab {
    char *slots;
    uint64_t free;       // one bit for each slot
    uint32_t trim_count; // the number of times that g_table_trim has discarded its memory
    bool resident, was_recently_used;
};

struct g_table {
    struct g_slab *slabs;
    _Atomic uint32_t slab_count; // a release store publishes each new slab to g_table_get_slot

    struct lock lock CACHE_ALIGNED; // protects the slabs and the members below
    uint32_t mapped_slab_count;
    uint32_t first_free_slab; // no slab with a lower index has a free slot
};
extern struct g_table g_table;

// A P's cache of free Gs.
struct g_cache {
    uint32_t count;
    struct g *gs[G_CACHE_SLOTS];
};

bool g_table_init(void);

// Returns NULL if there is no memory. The rest of the slot is zero, or as its previous user left it.
// `cache` may be NULL.
struct g *g_table_get(struct g_cache *cache);
void g_table_put(struct g_cache *cache, struct g *g);
void g_table_flush(struct g_cache *cache);

// Takes no lock. Returns NULL if `slot` is beyond the last slab. The G may be free.
struct g *g_table_get_slot(uint32_t slot);

// Discards the memory of slabs that have been empty since the previous call. Returns true if a later call may
// discard more.
bool g_table_trim(void);

// Whether RLIMIT_AS was set when the table last grew.
bool g_table_is_address_space_limited(void);

// The library's own memory. Every allocator returns NULL on failure.
#pragma once

#include "runtime/base/lock.h"

#define MADV_INSTALL_GUARD 102 // Linux 6.13's MADV_GUARD_INSTALL and MADV_GUARD_REMOVE
#define MADV_REMOVE_GUARD 103

// Maps zeroed, private pages, to which only per-process state may refer.
void *pages_map(size_t size);

// The same, for pages that must outlive process_state_reset.
void *pages_map_persistent(size_t size);

// Unmaps all or part of one mapping. Calls for parts of the same mapping must not be concurrent.
void pages_unmap(void *start, size_t size);

// Adds a mapping that the caller has made to those that pages_unmap_all releases.
void pages_track(void *start, size_t size);

// Unmaps every result of pages_map, unless the caller's stack is in one. Requires that no other M exists, and
// that process_state_reset follows.
void pages_unmap_all(void);

// Maps `size` bytes, a multiple of PAGE_BYTES, from which pages_map then allocates without a syscall. Call it
// while the process has one thread, after pages_detect_locking. pages_release_reserve unmaps what is left.
bool pages_reserve(size_t size);
void pages_release_reserve(void);

// Determines whether mlockall(MCL_FUTURE) is in effect, for pages_are_locked. If it is, and RLIMIT_MEMLOCK
// applies and is finite, that limit is left to the program: the library's bss and later pages_map results are
// not locked.
void pages_detect_locking(void);
bool pages_are_locked(void);

// Maps `size` bytes and stores their address in `*link`, unless another thread has stored one first. Returns
// the stored address.
void *pages_map_once(void *_Atomic *link, size_t size);

// Objects of one type, 64-byte aligned. The memory is never unmapped or given to another type, so a stale
// pointer is safe to dereference. An object is zero when new. After that it keeps its contents across
// pool_free and pool_alloc, except for its first 8 bytes.
//
// Each CPU frees to and allocates from a shard, which is a free list of bounded length. Objects move between
// the shards and the shared free list in batches. A zeroed pool is empty.
struct pool {
    void *_Atomic shards;        // mapped by the first pool_free
    _Atomic uint32_t batch_size; // in objects; a shard holds at most two batches

    struct lock lock CACHE_ALIGNED; // protects the members below
    void *free_list;
    char *unused_start, *unused_end; // the part of the latest chunk that has never been allocated
};

// `size` must be the same in every call for one pool.
void *pool_alloc(struct pool *pool, size_t size);
void pool_free(struct pool *pool, void *object);

// Blocks of any size up to HEAP_MAX_BYTES, 64-byte aligned, with undefined contents.
enum { HEAP_MAX_BYTES = 16384 };
_Static_assert((int)MAX_EXTENDED_AREA_BYTES <= (int)HEAP_MAX_BYTES, "extended areas come from the heap");
void *heap_alloc(size_t size);
void heap_free(void *block, size_t size); // `size` is the value that was passed to heap_alloc

// Like heap_alloc, but uses a fixed reserve once the address space is exhausted. For small blocks that a
// native thread would get from kernel memory.
void *heap_alloc_essential(size_t size);

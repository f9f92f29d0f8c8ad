#include "runtime/base/allocator.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    CHUNK_BYTES = 64 << 10,
    MIN_SIZE_SHIFT = 6,
    SIZE_CLASS_COUNT = 9,
    SHARD_COUNT = 64,
    RESERVE_BYTES = 64 << 10,
    MAX_BATCH_SIZE = 16,
    MAX_BATCH_BYTES = 16 << 10, // unless one object is larger
    EXTENTS_PER_BLOCK = 63,
    EXTENT_COUNT_BITS = 29,
};

struct shard {
    struct lock lock;
    uint32_t count;
    void *free_list;
} CACHE_ALIGNED;

static PER_PROCESS_WRITTEN struct pool heap[SIZE_CLASS_COUNT];

static PER_PROCESS _Atomic bool are_pages_locked;
static PER_PROCESS _Atomic bool is_locked_memory_limited;

// The unused part of the mapping that pages_reserve made.
static PER_PROCESS struct {
    _Atomic uintptr_t start;
    uintptr_t end;
} reserved;

// The mappings that pages_unmap_all releases. An extent is a page number above a page count, or 0 if unused.
// It is stored after its pages are mapped and cleared before they are unmapped, without a lock, so an M that
// exits at any instruction leaves no stale one.
struct extent_block {
    struct extent_block *_Atomic next;
    _Atomic uint64_t extents[EXTENTS_PER_BLOCK];
};
static PER_PROCESS_WRITTEN struct extent_block first_block;

static long map_anonymous(size_t size) {
    return SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
}

// A mapping that has been unlocked stays unlocked when it grows, so only one page is ever charged.
static COLD long map_unlocked(size_t size) {
    long page = map_anonymous(PAGE_BYTES);
    if (sys_failed(page))
        return page;
    SYS(munlock, page, PAGE_BYTES);
    long start = SYS(mremap, page, PAGE_BYTES, size, MREMAP_MAYMOVE);
    if (sys_failed(start))
        SYS(munmap, page, PAGE_BYTES);
    return start;
}

void *pages_map_persistent(size_t size) {
    long start = is_locked_memory_limited ? -EAGAIN : map_anonymous(size);
    if (unlikely(start == -EAGAIN))
        start = map_unlocked(size);
    return sys_failed(start) ? NULL : (void *)start;
}

static uintptr_t get_extent_start(uint64_t extent) {
    return (extent >> EXTENT_COUNT_BITS) * PAGE_BYTES;
}

static size_t get_extent_size(uint64_t extent) {
    return extent % (1UL << EXTENT_COUNT_BITS) * PAGE_BYTES;
}

void pages_track(void *start, size_t size) {
    uint64_t extent =
        (uintptr_t)start / PAGE_BYTES << EXTENT_COUNT_BITS | align_up(size, PAGE_BYTES) / PAGE_BYTES;
    for (struct extent_block *block = &first_block; block; block = block->next)
        for (size_t i = 0; i < EXTENTS_PER_BLOCK; i++)
            if (!load_relaxed(&block->extents[i]) && compare_swap(&block->extents[i], &(uint64_t){0}, extent))
                return;
    struct extent_block *block = pages_map_persistent(sizeof *block);
    if (!block)
        return;
    block->extents[0] = extent;
    struct extent_block *next = first_block.next;
    do
        block->next = next;
    while (!compare_swap(&first_block.next, &next, block));
}

static void untrack_range(uintptr_t start, uintptr_t end) {
    for (struct extent_block *block = &first_block; block; block = block->next) {
        for (size_t i = 0; i < EXTENTS_PER_BLOCK; i++) {
            uint64_t extent = load_relaxed(&block->extents[i]);
            uintptr_t extent_start = get_extent_start(extent);
            uintptr_t extent_end = extent_start + get_extent_size(extent);
            if (start < extent_start || start >= extent_end)
                continue;
            block->extents[i] = 0;
            if (extent_start < start)
                pages_track((void *)extent_start, start - extent_start);
            if (end < extent_end)
                pages_track((void *)end, extent_end - end);
            return;
        }
    }
}

// sys_guard reads the Ms, which may already be unmapped.
static void unmap_unguarded(uintptr_t start, size_t size) {
    sys_call_unguarded(__NR_munmap, (long)start, (long)size, 0, 0, 0, 0);
}

void pages_unmap_all(void) {
    pages_release_reserve();
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);
    for (struct extent_block *block = &first_block; block; block = block->next)
        for (size_t i = 0; i < EXTENTS_PER_BLOCK; i++)
            if (sp - get_extent_start(block->extents[i]) < get_extent_size(block->extents[i]))
                return;
    for (struct extent_block *next, *block = &first_block; block; block = next) {
        next = atomic_exchange(&block->next, NULL);
        for (size_t i = 0; i < EXTENTS_PER_BLOCK; i++) {
            uint64_t extent = atomic_exchange(&block->extents[i], 0);
            if (extent)
                unmap_unguarded(get_extent_start(extent), get_extent_size(extent));
        }
        if (block != &first_block)
            unmap_unguarded((uintptr_t)block, sizeof *block);
    }
}

bool pages_reserve(size_t size) {
    char *pages = pages_map_persistent(size);
    if (!pages)
        return false;
    reserved.start = (uintptr_t)pages;
    reserved.end = (uintptr_t)pages + size;
    if (are_pages_locked) // the kernel has populated all of it
        pages_release_reserve();
    return true;
}

void pages_release_reserve(void) {
    uintptr_t start = atomic_exchange(&reserved.start, reserved.end);
    if (start < reserved.end)
        SYS(munmap, start, reserved.end - start);
}

static void *alloc_from_reserve(size_t size) {
    size_t rounded_size = align_up(size, PAGE_BYTES);
    for (uintptr_t next = reserved.start; size && size <= reserved.end - next;)
        if (compare_swap(&reserved.start, &next, next + rounded_size))
            return (void *)next;
    return NULL;
}

void *pages_map(size_t size) {
    void *pages = alloc_from_reserve(size);
    if (!pages)
        pages = pages_map_persistent(size);
    if (pages)
        pages_track(pages, size);
    return pages;
}

extern __attribute__((visibility("hidden"))) char __bss_start[], _end[];

// MADV_DONTNEED fails with EINVAL on a locked mapping.
void pages_detect_locking(void) {
    long page = map_anonymous(PAGE_BYTES);
    are_pages_locked =
        sys_failed(page) ? page == -EAGAIN : SYS(madvise, page, PAGE_BYTES, MADV_DONTNEED) == -EINVAL;
    if (!sys_failed(page))
        SYS(munmap, page, PAGE_BYTES);
    struct rlimit limit = {0};
    is_locked_memory_limited = are_pages_locked && SYS(getuid) &&
                               !SYS(prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit) &&
                               limit.rlim_cur != RLIM_INFINITY;
    if (is_locked_memory_limited)
        SYS(munlock, __bss_start, (uintptr_t)_end - (uintptr_t)__bss_start);
}

bool pages_are_locked(void) {
    return are_pages_locked;
}

void pages_unmap(void *start, size_t size) {
    untrack_range((uintptr_t)start, (uintptr_t)start + align_up(size, PAGE_BYTES));
    SYS(munmap, start, size);
}

COLD void *pages_map_once(void *_Atomic *link, size_t size) {
    void *pages = pages_map(size);
    void *other = NULL;
    if (!pages || compare_swap(link, &other, pages))
        return pages;
    pages_unmap(pages, size);
    return other;
}

// A free list is linked through the first word of each object.
static void push_object(void **list, void *object) {
    *(void **)object = *list;
    *list = object;
}

static void *pop_object(void **list) {
    void *object = *list;
    if (object)
        *list = *(void **)object;
    return object;
}

static void *alloc_new_object(struct pool *pool, size_t size) {
    ASSERT_LOCK_HELD(&pool->lock);
    if ((size_t)(pool->unused_end - pool->unused_start) < size) {
        size_t chunk_size = MAX(size, CHUNK_BYTES);
        char *chunk = pages_map(chunk_size);
        if (!chunk)
            return NULL;
        pool->unused_start = chunk;
        pool->unused_end = chunk + chunk_size;
        store_relaxed(&pool->batch_size, (uint32_t)MIN(MAX(MAX_BATCH_BYTES / size, 1), MAX_BATCH_SIZE));
    }
    pool->unused_start += size;
    return pool->unused_start - size;
}

// Also moves the rest of a batch to `shard`, which is either empty and locked, or NULL.
static NOINLINE void *alloc_from_shared_list(struct pool *pool, struct shard *shard, size_t size) {
    lock_acquire(&pool->lock, RANK_POOL);
    void *object = pop_object(&pool->free_list);
    if (!object)
        object = alloc_new_object(pool, align_up(size, 1U << MIN_SIZE_SHIFT));
    for (; shard && pool->free_list && shard->count + 1 < load_relaxed(&pool->batch_size); shard->count++)
        push_object(&shard->free_list, pop_object(&pool->free_list));
    lock_release(&pool->lock);
    return object;
}

static void *pop_from_shard(struct shard *shard) {
    ASSERT_LOCK_HELD(&shard->lock);
    void *object = pop_object(&shard->free_list);
    shard->count -= object != NULL;
    return object;
}

static COLD void *alloc_from_any_shard(struct shard *shards) {
    void *object = NULL;
    for (struct shard *shard = shards; !object && shard < shards + SHARD_COUNT; shard++) {
        lock_acquire(&shard->lock, RANK_POOL_SHARD);
        object = pop_from_shard(shard);
        lock_release(&shard->lock);
    }
    return object;
}

// The lock is contended only if its holder was preempted or migrated, or if CPUs outnumber shards.
static struct shard *lock_current_shard(struct shard *shards) {
    struct shard *shard = &shards[cpu_get_number() % SHARD_COUNT];
    lock_acquire(&shard->lock, RANK_POOL_SHARD);
    return shard;
}

void *pool_alloc(struct pool *pool, size_t size) {
    struct shard *shards = load_acquire(&pool->shards);
    if (unlikely(!shards))
        return alloc_from_shared_list(pool, NULL, size);
    struct shard *shard = lock_current_shard(shards);
    void *object = pop_from_shard(shard);
    if (unlikely(!object))
        object = alloc_from_shared_list(pool, shard, size);
    lock_release(&shard->lock);
    return likely(object) ? object : alloc_from_any_shard(shards);
}

static NOINLINE void move_batch_to_shared_list(struct pool *pool, struct shard *shard) {
    lock_acquire(&pool->lock, RANK_POOL);
    while (shard->count > load_relaxed(&pool->batch_size))
        push_object(&pool->free_list, pop_from_shard(shard));
    lock_release(&pool->lock);
}

static COLD void free_to_shared_list(struct pool *pool, void *object) {
    lock_acquire(&pool->lock, RANK_POOL);
    push_object(&pool->free_list, object);
    lock_release(&pool->lock);
}

void pool_free(struct pool *pool, void *object) {
    struct shard *shards = load_acquire(&pool->shards);
    if (unlikely(!shards))
        shards = pages_map_once(&pool->shards, SHARD_COUNT * sizeof *shards);
    if (unlikely(!shards)) {
        free_to_shared_list(pool, object);
        return;
    }
    struct shard *shard = lock_current_shard(shards);
    if (unlikely(shard->count >= 2 * load_relaxed(&pool->batch_size)))
        move_batch_to_shared_list(pool, shard);
    push_object(&shard->free_list, object);
    shard->count++;
    lock_release(&shard->lock);
}

static unsigned get_size_class(size_t size) {
    ASSERT(size && size <= HEAP_MAX_BYTES);
    return 64U - (unsigned)__builtin_clzl((size - 1) | ((1U << MIN_SIZE_SHIFT) - 1)) - MIN_SIZE_SHIFT;
}

NOINLINE void *heap_alloc(size_t size) {
    unsigned size_class = get_size_class(size);
    return pool_alloc(&heap[size_class], 1UL << (size_class + MIN_SIZE_SHIFT));
}

NOINLINE void *heap_alloc_essential(size_t size) {
    static LARGE_BSS _Alignas(1 << MIN_SIZE_SHIFT) char reserve[RESERVE_BYTES];
    static PER_PROCESS_WRITTEN _Atomic size_t used_bytes;
    void *block = heap_alloc(size);
    if (likely(block))
        return block;
    size_t block_size = 1UL << (get_size_class(size) + MIN_SIZE_SHIFT);
    size_t offset = atomic_fetch_add(&used_bytes, block_size);
    return offset + block_size <= RESERVE_BYTES ? reserve + offset : NULL;
}

NOINLINE void heap_free(void *block, size_t size) {
    pool_free(&heap[get_size_class(size)], block);
}

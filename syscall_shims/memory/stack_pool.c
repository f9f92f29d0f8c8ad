#include "syscall_shims/memory/stack_pool.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "syscall_shims/memory/ranges.h"
#include "syscall_shims/memory/stack_usage.h"
#include "syscall_shims/signals/actions.h"

enum { MAX_BATCH_STACKS = 64, SIZE_CLASS_COUNT = 8, MAX_STACK_BYTES = 1 << 30, GUARD_BYTES = PAGE_BYTES };

// Allocating and freeing a stack update `free_mask` atomically. The lock of `pooled` protects the rest.
struct batch {
    void *pool_link;
    _Atomic uint64_t free_mask;  // a bit per stack
    _Atomic uint64_t dirty_mask; // used since its pages were last discarded
    _Atomic bool is_recently_used, is_listed;
    bool has_markers;
    uint64_t owned_mask; // not evicted or unmapped, whether free or in use
    uintptr_t start;
    struct size_class *class;
    struct list_node node;       // in `batches`
    struct batch *next_nonempty; // in its class's `nonempty_batches`
};

struct size_class {
    _Atomic size_t size;
    struct batch *_Atomic current;
    struct batch *nonempty_batches;
    uint32_t stack_count; // in all its batches
} CACHE_ALIGNED;

static PER_PROCESS struct {
    struct range_set pooled;
    struct size_class classes[SIZE_CLASS_COUNT];
    struct list_node *batches;
    struct pool batch_pool[SIZE_CLASS_COUNT]; // a batch never changes its class, so a stale `current` has the
                                              // right size
    _Atomic size_t tcb_bytes;
    uint32_t stack_count;
    bool lacks_markers, is_near_map_limit;
    _Atomic bool is_memory_low; // an allocation has failed since the last stack_pool_trim
} stacks;

static uintptr_t get_stack_address(const struct batch *batch, unsigned index) {
    return batch->start + index * load_relaxed(&batch->class->size);
}

static struct size_class *get_size_class(size_t size) {
    for (struct size_class *class = stacks.classes; class < stacks.classes + SIZE_CLASS_COUNT; class ++) {
        size_t class_size = load_relaxed(&class->size);
        if (class_size == size ||
            (!class_size && (compare_swap(&class->size, &class_size, size) || class_size == size)))
            return class;
    }
    return NULL;
}

// Below this many stacks, a guard is a PROT_NONE mapping as it is natively, so that a program may read all
// that /proc/self/maps lists as readable. Above it, guard markers keep the process within vm.max_map_count.
enum { MAX_PROTECTED_STACKS = 16384 };

static bool install_guards(struct batch *batch, unsigned count, bool use_markers) {
    ASSERT_LOCK_HELD(&stacks.pooled.lock);
    batch->has_markers = use_markers;
    for (unsigned i = 0; i < count; i++) {
        uintptr_t guard = get_stack_address(batch, i);
        if (use_markers ? SYS(madvise, guard, GUARD_BYTES, MADV_INSTALL_GUARD)
                        : SYS(mprotect, guard, GUARD_BYTES, PROT_NONE))
            return false;
    }
    return true;
}

static bool is_limited(int resource) {
    struct rlimit limit = {0};
    SYS(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur != RLIM_INFINITY;
}

static struct batch *map_batch(struct size_class *class) {
    ASSERT_LOCK_HELD(&stacks.pooled.lock);
    // The kernel would populate each stack that is mapped in advance, and charge it to RLIMIT_MEMLOCK.
    if (pages_are_locked())
        return NULL;
    bool use_markers = stacks.stack_count >= MAX_PROTECTED_STACKS || stacks.is_near_map_limit;
    if (use_markers && stacks.lacks_markers)
        return NULL;
    unsigned count = is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)
                         ? 1
                         : MIN(class->stack_count / 2 + 1, MAX_BATCH_STACKS);
    ASSERT(count);
    size_t bytes = count * class->size;
    struct pool *pool = &stacks.batch_pool[class - stacks.classes];
    struct batch *batch = pool_alloc(pool, sizeof *batch);
    if (!batch)
        return NULL;
    long start = SYS(mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (!sys_failed(start))
        SYS(madvise, start, bytes, MADV_NOHUGEPAGE);
    batch->class = class;
    batch->start = (uintptr_t)start;
    bool has_guards = !sys_failed(start) && install_guards(batch, count, use_markers);
    if (!sys_failed(start) && !has_guards)
        *(use_markers ? &stacks.lacks_markers : &stacks.is_near_map_limit) = true;
    if (!has_guards ||
        !ranges_add(&stacks.pooled, (struct range){batch->start, batch->start + bytes, batch})) {
        if (!sys_failed(start))
            SYS(munmap, start, bytes);
        pool_free(pool, batch);
        return NULL;
    }
    class->stack_count += count;
    stacks.stack_count += count;
    list_append(&stacks.batches, &batch->node);
    batch->owned_mask = UINT64_MAX >> (MAX_BATCH_STACKS - count);
    batch->dirty_mask = 0;
    batch->free_mask = batch->owned_mask;
    return batch;
}

// A released batch may still be listed. It is skipped because it has no free stack.
static NOINLINE bool select_batch(struct size_class *class) {
    lock_acquire(&stacks.pooled.lock, RANK_STACK_POOL);
    struct batch *batch = class->current;
    while ((!batch || !batch->free_mask) && class->nonempty_batches) {
        batch = class->nonempty_batches;
        class->nonempty_batches = batch->next_nonempty;
        batch->is_listed = false;
    }
    if (!batch || !batch->free_mask)
        batch = map_batch(class);
    class->current = batch;
    lock_release(&stacks.pooled.lock);
    return batch;
}

static unsigned get_highest_bit(uint64_t mask) {
    return 63U - (unsigned)__builtin_clzl(mask);
}

// Most of the cost of a reused stack is in cache and TLB misses on its control block.
static void prefetch_tcb(uintptr_t stack_end, size_t tcb_bytes) {
    for (size_t offset = CACHE_LINE_BYTES; offset <= tcb_bytes + 4UL * CACHE_LINE_BYTES;
         offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)stack_end - offset, 0, 2);
}

long stack_pool_alloc(size_t size) {
    bool is_poolable = size % PAGE_BYTES == 0 && size > GUARD_BYTES && size <= MAX_STACK_BYTES;
    struct size_class *class = is_poolable ? get_size_class(size) : NULL;
    if (!class)
        return 0;
    for (;;) {
        struct batch *batch = class->current;
        uint64_t free_mask = batch ? batch->free_mask : 0;
        if (!free_mask && !select_batch(class))
            return 0;
        if (!free_mask)
            continue;
        unsigned index = get_highest_bit(free_mask);
        uint64_t remaining_mask = free_mask & ~(1UL << index);
        if (!compare_swap(&batch->free_mask, &free_mask, remaining_mask))
            continue;
        store_relaxed(&batch->is_recently_used, true);
        uintptr_t stack = get_stack_address(batch, index);
        size_t tcb_bytes = load_relaxed(&stacks.tcb_bytes);
        if (batch->dirty_mask >> index & 1)
            memset((void *)(stack + size - tcb_bytes), 0, tcb_bytes);
        else
            batch->dirty_mask |= 1UL << index;
        if (remaining_mask)
            prefetch_tcb(get_stack_address(batch, get_highest_bit(remaining_mask) + 1), tcb_bytes);
        return (long)stack;
    }
}

// The control block's offset from the top is the same in every stack, unless thread-local data is aligned to
// a page or more. Then it stays unknown, and no stack is reused.
void stack_pool_record_tcb(uintptr_t tcb) {
    struct range range;
    if (likely(load_relaxed(&stacks.tcb_bytes)) || tcb % PAGE_BYTES == 0 ||
        !ranges_find(&stacks.pooled, tcb, tcb + 1, &range))
        return;
    const struct batch *batch = range.value;
    size_t size = batch->class->size;
    stacks.tcb_bytes = size - (tcb - batch->start) % size;
}

// Returns the batch of the stack that holds `address`, or NULL.
static struct batch *find_batch(uintptr_t address, unsigned *index) {
    struct range range;
    if (!ranges_find(&stacks.pooled, address, address + 1, &range))
        return NULL;
    struct batch *batch = range.value;
    // A 32-bit division is several times faster than a 64-bit one.
    *index = (uint32_t)((address - batch->start) / PAGE_BYTES) /
             (uint32_t)(load_relaxed(&batch->class->size) / PAGE_BYTES);
    return batch;
}

bool stack_pool_is_guard(uintptr_t address) {
    unsigned index;
    const struct batch *batch = find_batch(address, &index);
    return batch && address - get_stack_address(batch, index) < GUARD_BYTES;
}

static void list_nonempty_batch(struct batch *batch) {
    if (atomic_exchange(&batch->is_listed, true))
        return;
    batch->next_nonempty = batch->class->nonempty_batches;
    batch->class->nonempty_batches = batch;
}

bool stack_pool_try_free(uintptr_t start, size_t length) {
    unsigned index;
    struct batch *batch = find_batch(start, &index);
    if (!batch || start != get_stack_address(batch, index) || length != load_relaxed(&batch->class->size) ||
        !load_relaxed(&stacks.tcb_bytes) || load_relaxed(&stacks.is_memory_low))
        return false;
    batch->free_mask |= 1UL << index;
    store_relaxed(&batch->is_recently_used, true);
    if (unlikely(!batch->is_listed)) {
        lock_acquire(&stacks.pooled.lock, RANK_STACK_POOL);
        list_nonempty_batch(batch);
        lock_release(&stacks.pooled.lock);
    }
    sysmon_request_reclaim();
    return true;
}

// Removes `count` stacks, none of which is marked free, from the pool.
static void remove_stacks(struct batch *batch, unsigned first, unsigned count) {
    ASSERT_LOCK_HELD(&stacks.pooled.lock);
    struct size_class *class = batch->class;
    if (!ranges_remove(&stacks.pooled, get_stack_address(batch, first),
                       get_stack_address(batch, first + count)))
        fatal("removing %u stacks at 0x%lx from the stack pool failed with ENOMEM", count,
              get_stack_address(batch, first));
    batch->owned_mask &= ~(UINT64_MAX >> (MAX_BATCH_STACKS - count) << first);
    class->stack_count -= count;
    stacks.stack_count -= count;
    if (!batch->owned_mask) {
        list_remove(&stacks.batches, &batch->node);
        pool_free(&stacks.batch_pool[class - stacks.classes], batch);
    }
}

static void evict_stack(struct batch *batch, unsigned index, size_t guard_bytes) {
    ASSERT_LOCK_HELD(&stacks.pooled.lock);
    uintptr_t stack = get_stack_address(batch, index);
    if (atomic_fetch_and(&batch->free_mask, ~(1UL << index)) >> index & 1) {
        SYS(munmap, stack, batch->class->size);
    } else {
        SYS(mprotect, stack, guard_bytes, PROT_NONE);
        if (batch->has_markers)
            SYS(madvise, stack, GUARD_BYTES, MADV_REMOVE_GUARD);
    }
    remove_stacks(batch, index, 1);
}

void stack_pool_evict(uintptr_t start, size_t length) {
    struct range range;
    if (likely(!ranges_find(&stacks.pooled, start, start + length, &range)))
        return;
    lock_acquire(&stacks.pooled.lock, RANK_STACK_POOL);
    unsigned index = 0;
    while (length && ranges_find(&stacks.pooled, start, start + length, &range)) {
        struct batch *batch = find_batch(MAX(start, range.start), &index);
        ASSERT(batch);
        evict_stack(batch, index, GUARD_BYTES);
    }
    lock_release(&stacks.pooled.lock);
}

bool stack_pool_try_mprotect(uintptr_t start, size_t length, int protection) {
    unsigned index;
    struct batch *batch = find_batch(start, &index);
    if (!batch || start + length != get_stack_address(batch, index + 1))
        return false;
    size_t guard_bytes = start - get_stack_address(batch, index);
    if (likely(guard_bytes == GUARD_BYTES && protection == (PROT_READ | PROT_WRITE)))
        return true;
    lock_acquire(&stacks.pooled.lock, RANK_STACK_POOL);
    evict_stack(batch, index, guard_bytes);
    lock_release(&stacks.pooled.lock);
    return false;
}

// Only an exiting glibc thread blocks every signal but 33, since pthread_sigmask cannot block 32.
HOT_PATH bool stack_pool_can_skip_madvise(const struct thread *t, uintptr_t start, size_t length) {
    if (load_relaxed(&t->blocked_signals) != ~(UNBLOCKABLE_SIGNALS | SIGNAL_BIT(GLIBC_SETXID_SIGNAL)))
        return false;
    unsigned index;
    uintptr_t sp = frame_get_sp(thread_get_frame(t));
    const struct batch *batch = find_batch(sp, &index);
    return batch && start == get_stack_address(batch, index) && length <= sp - start &&
           stack_usage_is_small(t);
}

// Unmapping part of a batch splits its mapping, so without `unmap` only the pages are discarded.
static bool release_free_stacks(struct batch *batch, bool unmap) {
    ASSERT_LOCK_HELD(&stacks.pooled.lock);
    uint64_t free_mask = atomic_exchange(&batch->free_mask, 0);
    unmap |= free_mask == batch->owned_mask;
    uint64_t selected_mask = unmap ? free_mask : free_mask & batch->dirty_mask;
    batch->dirty_mask &= ~selected_mask;
    for (uint64_t remaining = selected_mask; remaining;) {
        unsigned first = (unsigned)__builtin_ctzl(remaining);
        unsigned count =
            ~(remaining >> first) ? (unsigned)__builtin_ctzl(~(remaining >> first)) : MAX_BATCH_STACKS;
        uintptr_t start = get_stack_address(batch, first);
        size_t bytes = count * batch->class->size;
        remaining &= ~(UINT64_MAX >> (MAX_BATCH_STACKS - count) << first);
        if (unmap) {
            remove_stacks(batch, first, count);
            SYS(munmap, start, bytes);
        } else if (SYS(madvise, start, bytes, MADV_DONTNEED)) {
            batch->dirty_mask |= selected_mask;
        }
    }
    if (!unmap)
        batch->free_mask |= free_mask;
    return selected_mask;
}

// Releases the free stacks of each batch that is unused since the previous call, or of all if `is_forced` is
// set. Returns whether any batch had one. Drops the lock between batches, so that thread creation continues.
static bool reclaim_batches(bool is_forced) {
    bool found = false;
    lock_acquire(&stacks.pooled.lock, RANK_STACK_POOL);
    uint32_t count = 0;
    for (const struct list_node *node = stacks.batches; node; node = list_next(stacks.batches, node))
        count++;
    for (; count && stacks.batches; count--) {
        struct batch *batch = container_of(stacks.batches, struct batch, node);
        stacks.batches = stacks.batches->next;
        if (is_forced)
            found |= batch->free_mask && release_free_stacks(batch, true);
        else if (atomic_exchange(&batch->is_recently_used, false))
            found |= batch->free_mask != 0;
        else if (batch->free_mask)
            release_free_stacks(batch, false);
        lock_release(&stacks.pooled.lock);
        lock_acquire(&stacks.pooled.lock, RANK_STACK_POOL);
    }
    lock_release(&stacks.pooled.lock);
    return found;
}

bool stack_pool_trim(void) {
    stacks.is_memory_low = false;
    return reclaim_batches(false);
}

COLD void stack_pool_unmap_free_stacks(void) {
    reclaim_batches(true);
}

COLD bool stack_pool_release_all(void) {
    stacks.is_memory_low = true;
    return reclaim_batches(true);
}

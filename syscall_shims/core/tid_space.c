#include "syscall_shims/core/tid_space.h"

#include <fcntl.h>

#include "syscall_shims/core/sysmon_call.h"

enum {
    CHUNK_TIDS = 16,
    BLOCK_CHUNKS = 4096,
    BLOCK_TIDS = BLOCK_CHUNKS * CHUNK_TIDS,
    BLOCK_LIMIT = (VIRTUAL_TID_LIMIT - MIN_VIRTUAL_TID) / BLOCK_TIDS,
    MIN_FREE_CHUNKS = 2048, // a tid is reused after at least as many threads as with the default pid_max
    BUCKET_COUNT = 32,
};

struct tid_block {
    uint32_t number;
    struct tid_block *next_in_bucket, *next_in_ring;
    _Atomic uint32_t slots[BLOCK_CHUNKS]; // the slot that last took each chunk; 0, the main G's, for none
};

static PER_PROCESS struct {
    struct tid_block *_Atomic buckets[BUCKET_COUNT];
    size_t tid_offset;
    long namespace_fd; // in sysmon's descriptor table
} space;

static PER_PROCESS_WRITTEN struct {
    struct lock lock;
    struct tid_block *block;
    uint32_t chunk_index;
    uint32_t block_count;
} cursor;

static int *get_tid_address(struct g *g) {
    return (int *)((char *)g + space.tid_offset);
}

static struct tid_block *find_block(uint32_t number) {
    struct tid_block *block = load_acquire(&space.buckets[number % BUCKET_COUNT]);
    while (block && block->number != number)
        block = block->next_in_bucket;
    return block;
}

// Each process locks before it tests, so of two that race at least one sees the other. If the kernel refuses
// the lock, the block is used unclaimed.
static bool try_claim_block(uint32_t number) {
    struct flock claim = {.l_type = F_RDLCK, .l_start = number, .l_len = 1};
    struct flock conflict = {.l_type = F_WRLCK, .l_start = number, .l_len = 1};
    if (SYS(fcntl, space.namespace_fd, F_OFD_SETLK, &claim) ||
        SYS(fcntl, space.namespace_fd, F_OFD_GETLK, &conflict) || conflict.l_type == F_UNLCK)
        return true;
    claim.l_type = F_UNLCK;
    SYS(fcntl, space.namespace_fd, F_OFD_SETLK, &claim);
    return false;
}

// Sets the number of the tid_block `argument`. If every block is claimed, it shares one with another process.
static void claim_block_on_sysmon(struct m *sysmon, void *argument) {
    (void)sysmon;
    struct tid_block *block = argument;
    uint32_t first_number = cursor.block ? cursor.block->number : (uint32_t)process_id;
    for (uint32_t i = 0; i < BLOCK_LIMIT; i++) {
        uint32_t number = (first_number + i) % BLOCK_LIMIT;
        if (find_block(number))
            continue;
        block->number = number;
        if (try_claim_block(number))
            return;
    }
}

// Inserts `block` at the cursor.
static void insert_block(struct tid_block *block) {
    block->next_in_bucket = space.buckets[block->number % BUCKET_COUNT];
    store_release(&space.buckets[block->number % BUCKET_COUNT], block);
    block->next_in_ring = block;
    if (cursor.block) {
        block->next_in_ring = cursor.block->next_in_ring;
        cursor.block->next_in_ring = block;
    }
    cursor.block = block;
    cursor.chunk_index = 0;
    cursor.block_count++;
}

void tid_space_init(size_t tid_offset) {
    space.tid_offset = tid_offset;
    space.namespace_fd = SYS(openat, AT_FDCWD, "/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);
    struct tid_block *block = pages_map(sizeof *block);
    if (block) {
        claim_block_on_sysmon(NULL, block);
        insert_block(block);
    }
}

// Each slot holds at most one chunk. A third of the chunks stay free, which bounds the average search.
static void grow_if_needed(void) {
    ASSERT_LOCK_HELD(&cursor.lock);
    uint32_t slot_count = load_relaxed(&g_table.slab_count) * G_SLAB_SLOTS;
    if (cursor.block_count * BLOCK_CHUNKS >= slot_count + slot_count / 2 + MIN_FREE_CHUNKS)
        return;
    struct tid_block *block = pages_map(sizeof *block);
    if (block) {
        sysmon_call(claim_block_on_sysmon, block);
        insert_block(block);
    }
}

static COLD bool take_free_chunk(struct g *g) {
    bool is_found = false;
    lock_acquire(&cursor.lock, RANK_TID_SPACE);
    grow_if_needed();
    for (uint32_t i = 0; !is_found && i < cursor.block_count * BLOCK_CHUNKS; i++) {
        _Atomic uint32_t *slot = &cursor.block->slots[cursor.chunk_index];
        int first_tid =
            (int)(MIN_VIRTUAL_TID + cursor.block->number * BLOCK_TIDS + cursor.chunk_index * CHUNK_TIDS);
        int owner_tid = __atomic_load_n(get_tid_address(g_table_get_slot(*slot)), __ATOMIC_RELAXED);
        is_found = owner_tid / CHUNK_TIDS != first_tid / CHUNK_TIDS;
        if (is_found) {
            *get_tid_address(g) = first_tid;
            store_release(slot, g->slot);
        }
        if (++cursor.chunk_index == BLOCK_CHUNKS) {
            cursor.chunk_index = 0;
            cursor.block = cursor.block->next_in_ring;
        }
    }
    lock_release(&cursor.lock);
    return is_found;
}

bool tid_space_assign(struct g *g) {
    int *tid = get_tid_address(g);
    if (unlikely(!*tid || *tid % CHUNK_TIDS == CHUNK_TIDS - 1))
        return take_free_chunk(g);
    __atomic_store_n(tid, *tid + 1, __ATOMIC_RELAXED);
    return true;
}

struct g *tid_space_find_g(int tid) {
    uint32_t index = (uint32_t)tid - MIN_VIRTUAL_TID;
    const struct tid_block *block = find_block(index / BLOCK_TIDS);
    return block ? g_table_get_slot(load_acquire(&block->slots[index % BLOCK_TIDS / CHUNK_TIDS])) : NULL;
}

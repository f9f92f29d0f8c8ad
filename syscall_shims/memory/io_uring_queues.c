#include "syscall_shims/memory/io_uring_queues.h"

#include <sys/stat.h>

#include "syscall_shims/core/user_memory.h"

// These are newer than the oldest supported kernel headers.
enum { OPCODE_FUTEX_WAIT = 51, OPCODE_FUTEX_WAITV = 53, OPCODE_URING_CMD = 46 };
enum {
    SETUP_SQE128 = 1 << 10,
    SETUP_NO_MMAP = 1 << 14,
    SETUP_NO_SQARRAY = 1 << 16,
    SETUP_SQ_REWIND = 1 << 20
};

enum { MAX_QUEUE_COUNT = 1024, NO_FD = -1 };

// Readers take no lock. They may see a queue that is being changed, so they tolerate any address.
struct queue {
    _Atomic bool is_used;
    _Atomic int fd;
    _Atomic uintptr_t ring, entries; // 0 until mapped
    size_t entries_length;
    uint64_t inode;
    _Atomic uint32_t scanned_tail;
    // The layout. If `entry_count` is 0 it is unknown, and every entry is read at each scan.
    uint32_t entry_count, entry_size, tail_offset;
    uint32_t array_offset; // 0 if the ring has no array of indexes
};

static PER_PROCESS struct {
    struct lock lock;
    struct queue *queues;
    _Atomic uint32_t count;
    _Atomic bool is_incomplete;
} table;

static void add_queue(const struct queue *new_queue) {
    lock_acquire(&table.lock, RANK_SHARED_RANGES);
    if (!table.queues)
        table.queues = pages_map(MAX_QUEUE_COUNT * sizeof *table.queues);
    uint32_t index = 0;
    while (index < table.count && table.queues[index].is_used)
        index++;
    if (table.queues && index < MAX_QUEUE_COUNT) {
        table.queues[index] = *new_queue;
        table.count = MAX(table.count, index + 1);
    } else {
        table.is_incomplete = true;
    }
    lock_release(&table.lock);
}

static struct queue *find_queue(int fd) {
    for (uint32_t i = 0, count = table.count; i < count; i++)
        if (table.queues[i].is_used && table.queues[i].fd == fd)
            return &table.queues[i];
    return NULL;
}

// Returns the last member of a structure of ring offsets, which older headers declare as reserved.
static uintptr_t get_user_address(const void *offsets_end) {
    return (uintptr_t)((const __u64 *)offsets_end)[-1];
}

void io_uring_queues_record_setup(int fd, const struct io_uring_params *params) {
    struct queue *previous = find_queue(fd);
    if (previous) { // a mapping keeps a ring usable after its descriptor is closed
        previous->fd = NO_FD;
        if (!previous->entries)
            previous->is_used = false;
    }
    struct queue queue = {
        .is_used = true,
        .fd = fd,
        .entry_count = params->flags & SETUP_SQ_REWIND ? 0 : params->sq_entries,
        .entry_size = sizeof(struct io_uring_sqe) * (params->flags & SETUP_SQE128 ? 2 : 1),
        .tail_offset = params->sq_off.tail,
        .array_offset = params->flags & SETUP_NO_SQARRAY ? 0 : params->sq_off.array,
    };
    struct stat status = {0};
    SYS(fstat, fd, &status);
    queue.inode = status.st_ino;
    queue.entries_length = (size_t)params->sq_entries * queue.entry_size;
    if (params->flags & SETUP_NO_MMAP) {
        queue.entries = get_user_address(&params->sq_off + 1);
        queue.ring = get_user_address(&params->cq_off + 1);
    }
    add_queue(&queue);
}

void io_uring_queues_record_entries(uintptr_t start, size_t length, uint64_t inode) {
    add_queue(&(struct queue){
        .is_used = true, .fd = NO_FD, .entries = start, .entries_length = length, .inode = inode});
}

void io_uring_queues_record_mmap(int fd, uint64_t offset, uintptr_t start, size_t length) {
    struct queue *queue = offset == IORING_OFF_SQ_RING || offset == IORING_OFF_SQES ? find_queue(fd) : NULL;
    struct stat status = {0};
    if (offset == IORING_OFF_SQ_RING && queue && !queue->ring)
        queue->ring = start;
    // An anonymous inode has no file type.
    if (offset != IORING_OFF_SQES || SYS(fstat, fd, &status) || status.st_mode & S_IFMT)
        return;
    if (queue && !queue->entries)
        queue->entries = start;
    else
        io_uring_queues_record_entries(start, length, status.st_ino);
}

void io_uring_queues_record_munmap(uintptr_t start, size_t length) {
    for (uint32_t i = 0, count = table.count; i < count; i++) {
        struct queue *queue = &table.queues[i];
        if (queue->is_used && queue->entries && queue->entries - start < length)
            queue->is_used = false;
    }
}

static unsigned classify_operation(uintptr_t entry) {
    uint32_t first_word;
    if (!user_load32((const uint32_t *)entry, &first_word))
        return 0;
    uint8_t opcode = (uint8_t)first_word;
    if (opcode >= OPCODE_FUTEX_WAIT && opcode <= OPCODE_FUTEX_WAITV)
        return URING_USES_FUTEX;
    return opcode == IORING_OP_CLOSE || opcode >= OPCODE_URING_CMD ? URING_MAY_CHANGE_FDS : 0;
}

static unsigned scan_all_entries(const struct queue *queue) {
    uintptr_t entries = queue->entries;
    unsigned kinds = 0;
    for (size_t offset = 0; offset < queue->entries_length; offset += sizeof(struct io_uring_sqe))
        kinds |= classify_operation(entries + offset);
    return kinds;
}

enum { HAS_NEW_ENTRY = 1 << 8 };

// Starts at the previous scan's tail and not at the head, because another thread's call may have submitted
// this thread's entries already. For the same reason, entries of `kind_mask` are left for the next scan too.
static unsigned scan_queue(struct queue *queue, unsigned kind_mask) {
    uintptr_t ring = queue->ring;
    uint32_t entry_count = queue->entry_count;
    uint32_t tail;
    if (!queue->is_used || !queue->entries)
        return 0;
    if (!ring || !entry_count || !user_load32((const uint32_t *)(ring + queue->tail_offset), &tail))
        return scan_all_entries(queue) | HAS_NEW_ENTRY;
    uint32_t new_count = tail - load_relaxed(&queue->scanned_tail);
    unsigned kinds = new_count ? HAS_NEW_ENTRY : 0;
    for (uint32_t position = tail - MIN(new_count, entry_count); position != tail; position++) {
        uint32_t index = position & (entry_count - 1);
        if (queue->array_offset)
            user_load32((const uint32_t *)(ring + queue->array_offset) + index, &index);
        if (index < entry_count)
            kinds |= classify_operation(queue->entries + (size_t)index * queue->entry_size);
    }
    if (new_count && !(kinds & kind_mask))
        store_relaxed(&queue->scanned_tail, tail);
    return kinds;
}

unsigned io_uring_queues_find_operations(int fd, unsigned kind_mask) {
    struct queue *queue = find_queue(fd);
    unsigned kinds = queue ? scan_queue(queue, kind_mask) : URING_MAY_CHANGE_FDS;
    for (uint32_t i = 0, count = kinds & HAS_NEW_ENTRY ? 0 : table.count; i < count; i++)
        kinds |= scan_queue(&table.queues[i], kind_mask);
    return kinds & kind_mask;
}

// A ring in the program's own memory that was set up before activation has no mapping to be found by.
static bool is_ring_recorded(int fd) {
    struct stat status = {0};
    if (find_queue(fd) || SYS(fstat, fd, &status) || status.st_mode & S_IFMT)
        return true;
    for (uint32_t i = 0, count = table.count; i < count; i++) {
        struct queue *queue = &table.queues[i];
        if (queue->is_used && queue->inode == status.st_ino) {
            compare_swap(&queue->fd, &(int){NO_FD}, fd);
            return true;
        }
    }
    return false;
}

bool io_uring_queues_can_read(int fd, bool is_ring_index) {
    return !table.is_incomplete && (is_ring_index ? table.count : is_ring_recorded(fd));
}

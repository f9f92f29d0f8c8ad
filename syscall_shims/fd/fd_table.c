#include "syscall_shims/fd/fd_table.h"

#include <string.h>

#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/fd/kernel_handover.h"
#include "syscall_shims/fd/proc_entry.h"

enum { SLOTS_PER_LEAF = 2048, LEAF_COUNT = 2048, MAX_ESSENTIAL_ENTRIES = 128 };

// A slot holds 0, the address of an entry, or a marker that prevents the creation of an entry while syscalls
// close or replace the descriptor. A marker counts those syscalls. Its high bits hold the M that began the
// first one, so that a close which outlasts the reuse of its descriptor leaves a later marker unchanged.
typedef _Atomic uintptr_t fd_slot;
enum {
    SLOT_CLOSING = 1,
    SLOT_DETACHING = 2, // the previous entry still needs the descriptor, in order to duplicate it
    SLOT_COUNT_UNIT = 4,
    SLOT_COUNT_MASK = 0xffffc,
    SLOT_TOKEN_SHIFT = 20,
};

static PER_PROCESS struct {
    fd_slot *_Atomic *_Atomic leaves;
    _Atomic uint32_t epoch;
    _Atomic bool has_exported_files;
    _Atomic bool is_shared_permanently;
    _Atomic uint32_t essential_count;
    struct pool pool CACHE_ALIGNED;
} table;

PER_PROCESS _Atomic bool fd_table_needs_verification;

static fd_slot *get_slot(int fd, bool allocates) {
    if ((unsigned)fd >= LEAF_COUNT * SLOTS_PER_LEAF)
        return NULL;
    fd_slot *_Atomic *leaves = load_acquire(&table.leaves);
    if (unlikely(!leaves) && allocates)
        leaves = pages_map_once((void *_Atomic *)&table.leaves, LEAF_COUNT * sizeof *leaves);
    if (unlikely(!leaves))
        return NULL;
    fd_slot *leaf = load_acquire(&leaves[fd / SLOTS_PER_LEAF]);
    if (unlikely(!leaf) && allocates)
        leaf = pages_map_once((void *_Atomic *)&leaves[fd / SLOTS_PER_LEAF], SLOTS_PER_LEAF * sizeof *leaf);
    return leaf ? &leaf[fd % SLOTS_PER_LEAF] : NULL;
}

static struct fd_entry *decode_slot(uintptr_t value) {
    return value & SLOT_CLOSING ? NULL : (struct fd_entry *)value;
}

struct fd_entry *fd_table_find(int fd) {
    fd_slot *slot = get_slot(fd, false);
    return slot ? decode_slot(load_acquire(slot)) : NULL;
}

int fd_table_get_next_fd(unsigned fd) {
    for (; fd < LEAF_COUNT * SLOTS_PER_LEAF; fd++) {
        if (!get_slot((int)fd, false))
            fd |= SLOTS_PER_LEAF - 1;
        else if (fd_table_find((int)fd))
            return (int)fd;
    }
    return -1;
}

void fd_entry_reset(struct fd_entry *entry, const struct fd_entry *prototype) {
    ASSERT_LOCK_HELD(&entry->source.lock);
    entry->socket_class = prototype->socket_class;
    entry->is_kernel_only = prototype->is_kernel_only;
    entry->is_nonblocking = prototype->is_nonblocking;
    entry->poll_is_reliable = prototype->poll_is_reliable;
    entry->has_checked_members = prototype->has_checked_members;
    entry->is_accepted = prototype->is_accepted;
    entry->inode_key = prototype->inode_key;
    entry->private_epoch = 0;
    store_relaxed(&entry->saved_error, 0);
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        entry->nowait_is_unsupported[direction] = entry->has_cached_timeout[direction] = false;
        entry->has_nonzero_timeout[direction] = prototype->has_nonzero_timeout[direction];
    }
    entry->is_listener = entry->was_ready = entry->source.is_excluded = false;
    entry->consecutive_wait_count = entry->remaining_deferrals = entry->loop_wait_count = 0;
    entry->cached_read_count = 0;
    store_relaxed(&entry->pipe.id, PIPE_ID_UNKNOWN);
    store_relaxed(&entry->drained_edge_count, load_relaxed(&entry->source.edges[DIRECTION_READ]));
    __atomic_store_n(&entry->kind, prototype->kind, __ATOMIC_RELEASE);
}

// A waiting call needs an entry to keep its file. The block joins the pool when it is freed.
static COLD struct fd_entry *allocate_essential_entry(void) {
    if (table.essential_count >= MAX_ESSENTIAL_ENTRIES)
        return NULL;
    struct fd_entry *entry = heap_alloc_essential(sizeof *entry);
    table.essential_count += entry != NULL;
    return entry ? memset(entry, 0, sizeof *entry) : NULL;
}

// Events for the entry's previous file may still arrive, so the source is changed only under its lock and
// keeps its edge counts.
static NOINLINE struct fd_entry *create_entry(int fd, const struct fd_entry *prototype) {
    static const struct fd_entry unclassified;
    struct fd_entry *entry = pool_alloc(&table.pool, sizeof *entry);
    if (unlikely(!entry) && !prototype)
        entry = allocate_essential_entry();
    if (!entry)
        return NULL;
    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    fd_entry_reset(entry, prototype ? prototype : &unclassified);
    entry->source.fd = fd;
    store_relaxed(&entry->source.has_terminal_event, false);
    uint32_t epoch = table.epoch;
    if (prototype && !table.is_shared_permanently)
        entry->private_epoch = epoch + 1;
    entry->is_detached = false;
    entry->proc_entry = NULL;
    store_relaxed(&entry->is_internal, false);
    lock_release(&entry->source.lock);
    return entry;
}

static void free_entry(struct fd_entry *entry) {
    DEBUG_ASSERT(!entry->ref_count);
    if (unlikely(entry->proc_entry))
        proc_entry_detach(entry);
    pool_free(&table.pool, entry);
}

struct fd_entry *fd_table_find_or_create(int fd) {
    fd_slot *slot = get_slot(fd, true);
    uintptr_t value = slot ? load_acquire(slot) : SLOT_CLOSING;
    if (unlikely(!value)) {
        struct fd_entry *entry = create_entry(fd, NULL);
        if (!entry || compare_swap(slot, &value, (uintptr_t)entry))
            return entry;
        free_entry(entry);
    }
    return decode_slot(value);
}

bool fd_table_set(int fd, struct fd_entry *entry) {
    fd_slot *slot = get_slot(fd, true);
    if (slot)
        *slot = (uintptr_t)entry;
    return slot;
}

bool fd_entry_is_private(const struct fd_entry *entry) {
    return entry->private_epoch == load_relaxed(&table.epoch) + 1;
}

bool fd_entry_may_be_shared(const struct fd_entry *entry) {
    return load_relaxed(&table.has_exported_files) && !fd_entry_is_private(entry);
}

void fd_table_record_export(void) {
    if (!load_relaxed(&table.has_exported_files))
        table.has_exported_files = true;
}

void fd_table_mark_all_shared(void) {
    fd_table_record_export();
    table.epoch++;
}

void fd_table_share_permanently(void) {
    if (load_relaxed(&table.is_shared_permanently))
        return;
    table.is_shared_permanently = true;
    fd_table_mark_all_shared();
}

void fd_table_enable_verification(void) {
    fd_table_share_permanently();
    if (!load_relaxed(&fd_table_needs_verification))
        fd_table_needs_verification = true;
}

void fd_entry_unregister(struct m *self, struct fd_entry *entry) {
    struct g_list ready = {0};
    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    poller_unregister(&entry->source, false, &ready);
    lock_release(&entry->source.lock);
    if (ready.count)
        sched_wake_list(self, &ready);
}

void fd_entry_exclude_from_poller(struct m *self, struct fd_entry *entry) {
    entry->source.is_excluded = true;
    fd_entry_unregister(self, entry);
}

// A waiter that is added after the unlocked test has just made an attempt of its own.
NOINLINE void fd_entry_wake_next_waiter(struct m *self, struct fd_entry *entry, enum direction direction) {
    struct g_list ready = {0};
    if (!poller_has_exclusive_waiters(&entry->source, direction))
        return;
    poller_wake_next_exclusive(&entry->source, direction, &ready);
    sched_wake_list(self, &ready);
}

bool fd_entry_acquire(struct fd_entry *entry, int fd) {
    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    bool is_current = !entry->is_detached && entry->source.fd == fd && fd_table_find(fd) == entry;
    entry->ref_count += is_current;
    lock_release(&entry->source.lock);
    return is_current;
}

void fd_entry_release(struct m *self, struct fd_entry *entry) {
    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    DEBUG_ASSERT(entry->ref_count);
    bool was_last = !--entry->ref_count && entry->is_detached;
    lock_release(&entry->source.lock);
    if (unlikely(was_last)) {
        internal_fd_close(self, entry);
        free_entry(entry);
    }
}

int fd_entry_pin_fd(struct fd_entry *entry, struct blocking_pin *pin) {
    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    for (unsigned round_count = 0; unlikely(entry->is_moving);) {
        lock_release(&entry->source.lock);
        backoff(&round_count);
        lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    }
    int fd = entry->source.fd;
    entry->fd_pin_count++;
    if (pin)
        list_append(&entry->blocking_pins, &pin->node);
    lock_release(&entry->source.lock);
    return fd;
}

void fd_entry_unpin_fd(struct fd_entry *entry, struct blocking_pin *pin) {
    DEBUG_ASSERT(entry->fd_pin_count);
    if (pin) {
        lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
        list_remove(&entry->blocking_pins, &pin->node);
        lock_release(&entry->source.lock);
    }
    entry->fd_pin_count--;
}

void fd_entry_change_fd(struct m *self, struct fd_entry *entry, int fd) {
    struct g_list ready = {0};
    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    entry->is_moving = true;
    for (unsigned round_count = 0; entry->fd_pin_count;) {
        for (struct list_node *node = entry->blocking_pins; node;
             node = list_next(entry->blocking_pins, node))
            g_interrupt(self, &container_of(node, struct blocking_pin, node)->thread->g, PENDING_SIGNAL);
        lock_release(&entry->source.lock);
        backoff(&round_count);
        lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    }
    poller_change_fd(&entry->source, fd, &ready);
    entry->is_moving = false;
    lock_release(&entry->source.lock);
    sched_wake_list(self, &ready);
}

// For an entry that has been removed from its slot. `is_open` is whether its descriptor still refers to its
// file.
static void detach_entry(struct m *self, struct fd_entry *entry, bool is_open) {
    struct g_list ready = {0};
    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    bool is_referenced = entry->ref_count;
    entry->is_detached = true;
    store_relaxed(&entry->pipe.id, PIPE_ID_INELIGIBLE);
    entry->ref_count += is_referenced; // keeps the entry until it has its internal descriptor
    if (!is_referenced || !is_open) {
        poller_unregister(&entry->source, !is_open || fd_entry_is_private(entry), &ready);
        entry->source.fd = -1;
    }
    lock_release(&entry->source.lock);
    sched_wake_list(self, &ready);
    if (!is_referenced) {
        free_entry(entry);
        return;
    }
    if (is_open && !internal_fd_assign(self, entry))
        kernel_handover_run(self, entry, 1);
    fd_entry_release(self, entry);
}

void fd_table_record_open(struct m *self, int fd, const struct fd_entry *prototype) {
    internal_fd_move_above(self, fd);
    fd_slot *slot = get_slot(fd, prototype);
    if (!slot || (!prototype && !load_relaxed(slot)))
        return;
    // The slot has a stale entry if the descriptor was closed without the close syscall, as through io_uring.
    struct fd_entry *stale =
        decode_slot(atomic_exchange(slot, prototype ? (uintptr_t)create_entry(fd, prototype) : 0));
    if (unlikely(stale))
        detach_entry(self, stale, false);
}

static bool is_marker_for(uintptr_t value, uintptr_t token) {
    return value & SLOT_CLOSING && value >> SLOT_TOKEN_SHIFT == token;
}

uintptr_t fd_table_begin_close(struct m *self, int fd) {
    fd_slot *slot = get_slot(fd, true);
    if (!slot)
        return 0;
    uintptr_t value;
    uintptr_t marker;
    for (unsigned round_count = 0;; backoff(&round_count)) {
        value = load_acquire(slot);
        marker = (uintptr_t)self << SLOT_TOKEN_SHIFT | SLOT_CLOSING | (value ? SLOT_DETACHING : 0);
        marker = (value & SLOT_CLOSING ? value : marker) + SLOT_COUNT_UNIT;
        if (!(value & SLOT_DETACHING) && compare_swap(slot, &value, marker))
            break;
    }
    if (marker & SLOT_DETACHING) {
        detach_entry(self, decode_slot(value), true);
        uintptr_t expected = marker;
        compare_swap(slot, &expected, marker & ~(uintptr_t)SLOT_DETACHING);
    }
    return marker >> SLOT_TOKEN_SHIFT;
}

void fd_table_end_close(int fd, uintptr_t token) {
    fd_slot *slot = get_slot(fd, false);
    uintptr_t value = slot ? load_acquire(slot) : 0;
    while (is_marker_for(value, token) &&
           !compare_swap(slot, &value,
                         (value & SLOT_COUNT_MASK) == SLOT_COUNT_UNIT ? 0 : value - SLOT_COUNT_UNIT)) {
    }
}

void fd_record_nonblocking(const struct thread *t, long fd, bool is_nonblocking) {
    struct fd_entry *entry = fd_table_find_for_thread(t, fd);
    if (entry)
        entry->is_nonblocking = is_nonblocking;
}

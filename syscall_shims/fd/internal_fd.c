#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/fd/kernel_handover.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>

enum {
    INITIAL_UPPER_BOUND = 1024,
    MIN_GAP = 3,             // free descriptors below the internal ones; pipe(2) allocates two
    ALLOCATION_MARGIN = 256, // how far below the lowest internal descriptor a new one is expected to be
    POLLER_RETRY_MS = 1000,
    // Without the poller each waiting thread needs an M, so it is kept if more files than this are
    // registered.
    MAX_SOURCES_TO_RELEASE = 128,
};

PER_PROCESS _Atomic int internal_fd_lower_bound;

static PER_PROCESS struct {
    struct lock lock;
    _Atomic int end;         // exceeds every internal descriptor
    _Atomic int upper_bound; // new ones are allocated downward from here
    _Atomic bool can_move_up;
    int count;
    struct fd_entry poller;
    _Atomic bool has_poller;
    _Atomic uint32_t poller_lost_ms;
} internal;

int fd_get_limit(void) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    return (int)MIN(limit.rlim_cur, INT_MAX);
}

// The kernel's table grows by doubling. Each fork copies it and its size bounds select's nfds, so the upper
// bound stays within the size that the program's descriptors, up to `fd`, would give it.
static void update_upper_bound(int fd) {
    ASSERT_LOCK_HELD(&internal.lock);
    int limit = fd_get_limit();
    long bound = INITIAL_UPPER_BOUND;
    while (bound < internal.upper_bound || bound <= (long)fd + MIN_GAP + internal.count)
        bound *= 2;
    internal.can_move_up = bound < limit;
    internal.upper_bound = (int)MIN(bound, limit);
}

int internal_fd_get_allocation_bound(void) {
    return MAX(MIN(load_relaxed(&internal_fd_lower_bound), load_relaxed(&internal.upper_bound)) -
                   ALLOCATION_MARGIN,
               0);
}

int internal_fd_get_next(unsigned fd) {
    for (fd = MAX(fd, (unsigned)internal_fd_lower_bound); fd < (unsigned)internal.end; fd++)
        if (fd_is_internal((int)fd))
            return (int)fd;
    return -1;
}

// Duplicates `fd` to the highest free descriptor below the upper bound. Returns that, or -1.
static int duplicate_to_top(int fd) {
    ASSERT_LOCK_HELD(&internal.lock);
    int target = MAX(internal.upper_bound - 1, 0);
    while (target > 0 && (fd_is_internal(target) || SYS(fcntl, target, F_GETFD) >= 0))
        target--;
    int copy = (int)SYS(fcntl, fd, F_DUPFD_CLOEXEC, target);
    if (copy < 0)
        return -1;
    internal_fd_lower_bound = MIN(internal_fd_lower_bound, copy);
    internal.end = MAX(internal.end, copy + 1);
    return copy;
}

// The slot is cleared first, because the kernel may give the closed descriptor to the program at once.
static void close_internal_fd(int fd) {
    ASSERT_LOCK_HELD(&internal.lock);
    fd_table_set(fd, NULL);
    SYS(close, fd);
    internal.count--;
    if (fd == internal_fd_lower_bound)
        internal_fd_lower_bound = internal.count ? internal_fd_get_next((unsigned)fd) : INT_MAX;
}

// Every waiter retries, fails to register, and blocks in the kernel.
static void handle_poller_loss(struct m *self) {
    ASSERT_LOCK_HELD(&internal.lock);
    internal.has_poller = false;
    internal.poller_lost_ms = clock_coarse_ms;
    for (int fd = -1; (fd = fd_table_get_next_fd((unsigned)fd + 1)) >= 0;) {
        struct fd_entry *entry = fd_table_find(fd);
        if (entry)
            fd_entry_unregister(self, entry);
    }
}

// Returns true if it has freed a descriptor below RLIMIT_NOFILE.
static bool release_poller(struct m *self) {
    ASSERT_LOCK_HELD(&internal.lock);
    if (!internal.has_poller || internal.poller.source.fd >= fd_get_limit() ||
        poller_get_source_count() > MAX_SOURCES_TO_RELEASE)
        return false;
    poller_set_epoll_fd(-1);
    close_internal_fd(internal.poller.source.fd);
    handle_poller_loss(self);
    return true;
}

static void change_fd(struct m *self, struct fd_entry *entry, int fd) {
    if (entry == &internal.poller) {
        poller_set_epoll_fd(fd);
        entry->source.fd = fd;
    } else {
        fd_entry_change_fd(self, entry, fd);
    }
}

// Moves `entry` to a duplicate of its descriptor, and leaves the original open. Returns false, with the entry
// still at the original, if there is no free descriptor or no memory.
static bool move_to_top(struct m *self, struct fd_entry *entry) {
    int fd = duplicate_to_top(entry->source.fd);
    if (fd < 0) { // another process may have lowered RLIMIT_NOFILE
        update_upper_bound(entry->source.fd);
        fd = duplicate_to_top(entry->source.fd);
    }
    if (fd < 0 && entry != &internal.poller && release_poller(self))
        fd = duplicate_to_top(entry->source.fd);
    if (fd < 0)
        return false;
    entry->is_internal = true;
    if (!fd_table_set(fd, entry)) {
        SYS(close, fd);
        return false;
    }
    internal.count++;
    change_fd(self, entry, fd);
    return true;
}

static void create_poller(struct m *self) {
    ASSERT_LOCK_HELD(&internal.lock);
    long fd = SYS(epoll_create1, EPOLL_CLOEXEC);
    internal.poller_lost_ms = clock_coarse_ms;
    if (fd < 0)
        return;
    update_upper_bound((int)fd);
    internal.poller.source.fd = (int)fd;
    internal.has_poller = move_to_top(self, &internal.poller);
    SYS(close, fd);
}

void internal_fd_init(void) {
    internal_fd_lower_bound = INT_MAX;
    internal_fd_lock();
    create_poller(NULL); // there is no M yet, and no G to wake
    internal_fd_unlock();
    // Maps the first entries now. With memory exhausted, a read that has no entry would block the last M.
    fd_table_find_or_create(0);
}

bool internal_fd_restore_poller(struct m *self) {
    if (internal.has_poller || clock_coarse_ms - internal.poller_lost_ms < POLLER_RETRY_MS)
        return false;
    internal_fd_lock();
    if (!internal.has_poller)
        create_poller(self);
    internal_fd_unlock();
    return internal.has_poller;
}

bool internal_fd_assign(struct m *self, struct fd_entry *entry) {
    internal_fd_lock();
    if (!internal.upper_bound)
        update_upper_bound(entry->source.fd);
    bool is_assigned = move_to_top(self, entry);
    internal_fd_unlock();
    return is_assigned;
}

// Closing a socket with SO_LINGER blocks, which must not happen under the lock. dup3 closes the socket
// without the lock, and leaves a placeholder so that the descriptor stays allocated.
static void replace_lingering_socket(struct m *self, struct fd_entry *entry) {
    struct blocking_pin pin = {.thread = thread_from_g(m_get_g(self))};
    int fd = fd_entry_pin_fd(entry, &pin);
    struct linger linger = {0};
    socklen_t size = sizeof linger;
    SYS(getsockopt, fd, SOL_SOCKET, SO_LINGER, &linger, &size);
    long placeholder = linger.l_onoff && linger.l_linger ? SYS(eventfd2, 0, O_CLOEXEC) : -1;
    if (placeholder >= 0) {
        handoff_call(&pin.thread->g, CALL_BLOCKS | CALL_UNINTERRUPTIBLE, __NR_dup3,
                     (const long[6]){placeholder, fd, O_CLOEXEC});
        SYS(close, placeholder);
    }
    fd_entry_unpin_fd(entry, &pin);
}

NOINLINE void internal_fd_close(struct m *self, struct fd_entry *entry) {
    DEBUG_ASSERT(entry->is_detached && !entry->ref_count);
    fd_entry_unregister(self, entry);
    if (fd_entry_is_socket(entry))
        replace_lingering_socket(self, entry);
    internal_fd_lock();
    if (entry->source.fd >= 0)
        close_internal_fd(entry->source.fd);
    internal_fd_unlock();
}

void internal_fd_relocate(struct m *self, int fd) {
    ASSERT_LOCK_HELD(&internal.lock);
    if (!fd_is_internal(fd))
        return;
    struct fd_entry *entry = fd_table_find(fd);
    bool is_moved = move_to_top(self, entry);
    if (!is_moved && entry == &internal.poller) {
        change_fd(self, entry, -1);
        handle_poller_loss(self);
    } else if (!is_moved) {
        kernel_handover_run(self, entry, 0);
    }
    close_internal_fd(fd);
}

void internal_fd_move_above(struct m *self, int fd) {
    if (likely(fd < load_relaxed(&internal_fd_lower_bound) - MIN_GAP) || !internal.can_move_up)
        return;
    internal_fd_lock();
    int old_bound = internal.upper_bound;
    update_upper_bound(fd);
    // If the bound is unchanged, the lowest internal descriptors move to higher ones that have been closed.
    bool has_grown = internal.upper_bound > old_bound;
    long end = has_grown ? old_bound : MIN(internal.upper_bound - internal.count, (long)fd + MIN_GAP + 1);
    for (int old_fd = -1; (old_fd = internal_fd_get_next((unsigned)old_fd + 1)) >= 0 && old_fd < end;)
        internal_fd_relocate(self, old_fd);
    internal_fd_unlock();
}

// Whether the `count` descriptors directly below the internal ones are all free.
static bool has_free_fds(int count) {
    struct pollfd entries[MAX_RESERVED_FDS];
    int bound = internal_fd_lower_bound;
    if (bound < count)
        return false;
    for (int i = 0; i < count; i++)
        entries[i] = (struct pollfd){.fd = bound - 1 - i};
    SYS(poll, entries, count, 0);
    for (int i = 0; i < count; i++)
        if (entries[i].revents != POLLNVAL)
            return false;
    return true;
}

void internal_fd_reserve(struct m *self, int count) {
    DEBUG_ASSERT(count <= MAX_RESERVED_FDS);
    if (has_free_fds(count))
        return;
    internal_fd_move_above(self, internal_fd_lower_bound);
    if (!has_free_fds(count))
        internal_fd_release_poller(self);
}

void internal_fd_note_limit_change(void) {
    internal.can_move_up = true;
}

void internal_fd_lock(void) {
    lock_acquire(&internal.lock, RANK_INTERNAL_FDS);
}

void internal_fd_unlock(void) {
    lock_release(&internal.lock);
}

bool internal_fd_release_poller(struct m *self) {
    internal_fd_lock();
    bool has_released = release_poller(self);
    internal_fd_unlock();
    return has_released;
}

void internal_fd_close_inherited(void) {
    for (int fd = -1; (fd = internal_fd_get_next((unsigned)fd + 1)) >= 0;)
        SYS(close, fd);
}

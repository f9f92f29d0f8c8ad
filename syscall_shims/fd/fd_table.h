// The table of fd entries: goro's state for the open file behind each of the program's descriptors.
//
// An entry is created on first use, and detached when its descriptor is closed or replaced. A call that waits
// holds a reference to the entry. If the descriptor is closed meanwhile, the file stays open as an internal
// descriptor until the last reference is released, as the kernel keeps a file open for a blocked syscall.
#pragma once

#include "syscall_shims/core/thread.h"

enum fd_kind {
    FD_KIND_UNKNOWN,  // not classified yet
    FD_KIND_FILE,     // a regular file, a directory or a block device
    FD_KIND_DEVICE,   // a character device other than a terminal
    FD_KIND_TERMINAL, // subject to job control
    FD_KIND_PIPE,     // also a FIFO or a pseudoterminal master
    FD_KIND_EVENT,    // an eventfd, a timerfd, an inotify instance or a pidfd
    FD_KIND_SIGNALFD,
    FD_KIND_EPOLL,
    FD_KIND_STREAM,   // a SOCK_STREAM socket
    FD_KIND_DATAGRAM, // any other socket
    FD_KIND_PROC,     // emulated by procfs/
    FD_KIND_OTHER,    // unidentified, so possibly a signalfd
};

enum socket_class { SOCKET_OTHER, SOCKET_TCP, SOCKET_UDP, SOCKET_UNIX };

// See io/pipe_direct_copy.h.
enum { PIPE_ID_UNKNOWN, PIPE_ID_INELIGIBLE };
struct pipe_end {
    _Atomic uintptr_t reader_state; // stays valid when the entry is freed and reused
    _Atomic uint64_t id;
    uint32_t last_kernel_write_ms;
    bool is_write_end;
};

// See io/unix_writer.h. Only `thread` accesses the other members.
struct write_monitor {
    struct thread *_Atomic thread;
    uint32_t edge_count; // for DIRECTION_WRITE, when it last parked
    bool is_stalled;
};

struct fd_entry {
    void *pool_link;
    struct poll_source source; // its lock also guards the classification, the timeouts and the references

    uint8_t kind;         // enum fd_kind
    uint8_t socket_class; // enum socket_class
    bool is_kernel_only;  // read it through fd_is_kernel_only
    bool nowait_is_unsupported[DIRECTIONS];
    bool poll_is_reliable; // a read blocks exactly when POLLIN and POLLHUP are clear; used without RWF_NOWAIT
    bool is_listener, is_accepted;
    _Atomic uint8_t saved_error; // see io/socket_error.h

    // State that another descriptor of the file could change is trusted only while the entry is private: the
    // file was created under goro, and has not been duplicated, inherited by a child or sent over a socket.
    bool is_nonblocking;
    uint32_t private_epoch;
    bool has_cached_timeout[DIRECTIONS];
    bool has_nonzero_timeout[DIRECTIONS]; // see io/timeout_probe.h
    int64_t timeout[DIRECTIONS];          // SO_RCVTIMEO and SO_SNDTIMEO, in nanoseconds

    // Predictor state, which is accessed without a lock.
    _Atomic uint32_t drained_edge_count; // the read edge count at which the file was last empty, plus 1
    uint8_t consecutive_wait_count, remaining_deferrals;
    uint16_t cached_read_count;
    uint8_t loop_shard, loop_wait_count; // see io/epoll.c
    bool was_ready;                      // the last epoll_wait returned without blocking

    _Atomic bool is_internal;
    bool is_detached;
    bool is_moving;           // `source.fd` is about to change, so new pins must wait
    bool has_checked_members; // of an epoll instance; see fd_is_pollable
    uint32_t ref_count;
    _Atomic uint32_t fd_pin_count;
    struct list_node *blocking_pins;
    uint64_t inode_key; // a hash of st_dev and st_ino, or 0 before the first fstat
    void *proc_entry;
    struct pipe_end pipe;
    struct write_monitor write_monitor;
    _Atomic int64_t probe_time[DIRECTIONS]; // see io/timeout_probe.h
};

static inline bool fd_entry_is_socket(const struct fd_entry *entry) {
    return entry->kind == FD_KIND_STREAM || entry->kind == FD_KIND_DATAGRAM;
}

// Both return NULL if `fd` is out of range or being closed, and the second also if there is no memory.
// Entries come from a pool, so a stale pointer is safe to dereference.
struct fd_entry *fd_table_find(int fd);
struct fd_entry *fd_table_find_or_create(int fd);

// Returns the lowest descriptor not below `fd` that has an entry, or -1.
int fd_table_get_next_fd(unsigned fd);

// Call when the kernel has allocated `fd`. A non-NULL `prototype` classifies the file and makes it private.
void fd_table_record_open(struct m *self, int fd, const struct fd_entry *prototype);

// These bracket a syscall that closes or replaces `fd`. The second takes the result of the first.
uintptr_t fd_table_begin_close(struct m *self, int fd);
void fd_table_end_close(int fd, uintptr_t token);

bool fd_entry_is_private(const struct fd_entry *entry);

// Whether another process may have received the file since activation.
bool fd_entry_may_be_shared(const struct fd_entry *entry);

// Call before the whole descriptor table is copied, as by fork.
void fd_table_mark_all_shared(void);

// Call before a descriptor is sent to another process.
void fd_table_record_export(void);

// Call once files can be read or written without a syscall that goro intercepts.
void fd_table_share_permanently(void);

// Call once descriptors can be closed or changed without a syscall that goro intercepts: through io_uring, or
// by a process that shares the table. Afterwards no entry is private, and fd_classify verifies each entry.
void fd_table_enable_verification(void);
extern _Atomic bool fd_table_needs_verification;

// Copies the classification from `prototype` and clears all cached state. Requires the entry's lock.
void fd_entry_reset(struct fd_entry *entry, const struct fd_entry *prototype);

// Removes the entry from the poller and wakes its waiters, which retry their calls.
void fd_entry_unregister(struct m *self, struct fd_entry *entry);

// The same, but permanently, so that its waiters continue in the kernel.
void fd_entry_exclude_from_poller(struct m *self, struct fd_entry *entry);

// Wakes the first exclusive waiter for `direction`, if there is one.
void fd_entry_wake_next_waiter(struct m *self, struct fd_entry *entry, enum direction direction);

// Takes a reference. Returns false if `fd` no longer refers to the entry's file.
bool fd_entry_acquire(struct fd_entry *entry, int fd);

// Releasing the last reference to a detached entry closes the file, which may block with hand-off.
void fd_entry_release(struct m *self, struct fd_entry *entry);

// Registers a thread that makes a blocking syscall on a pinned descriptor.
struct blocking_pin {
    struct list_node node;
    struct thread *thread;
};

// Returns the file's current descriptor, which stays valid until fd_entry_unpin_fd. The caller holds a
// reference, and must not take the internal fd lock in between. `pin` is NULL if its syscall cannot block.
// Otherwise that syscall is interrupted when the descriptor has to change, and the caller must unpin to
// retry.
int fd_entry_pin_fd(struct fd_entry *entry, struct blocking_pin *pin);
void fd_entry_unpin_fd(struct fd_entry *entry, struct blocking_pin *pin);

// For internal_fd.c. fd_table_set returns false if there is no memory. fd_entry_change_fd waits for all pins.
bool fd_table_set(int fd, struct fd_entry *entry);
void fd_entry_change_fd(struct m *self, struct fd_entry *entry, int fd);

// A thread with its own descriptor table uses no entries, and its table has no internal descriptors.
static inline bool thread_has_unshared_fds(const struct thread *t) {
    return unlikely(g_get_lock_reasons(&t->g) & LOCK_OWN_FILES);
}

// Like fd_table_find, but returns NULL if `t` has its own descriptor table.
static inline struct fd_entry *fd_table_find_for_thread(const struct thread *t, long fd) {
    return thread_has_unshared_fds(t) ? NULL : fd_table_find((int)fd);
}

// Call after `t` has changed the O_NONBLOCK flag of `fd`.
void fd_record_nonblocking(const struct thread *t, long fd, bool is_nonblocking);

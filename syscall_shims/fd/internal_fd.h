// Internal descriptors: those that goro keeps in the program's table. They are the poller's epoll descriptor,
// and the duplicates of files that were closed during a waiting call.
//
// They occupy the top of the table, and are moved when the program's descriptors approach them or when dup2
// targets one. Every syscall treats them as closed. A program that needs its last free descriptor gets the
// poller's, unless many files are registered, and its threads then block in the kernel until one is free
// again.
#pragma once

#include "syscall_shims/fd/fd_table.h"

// No internal descriptor is lower.
extern _Atomic int internal_fd_lower_bound;

void internal_fd_init(void);

static inline bool fd_is_internal(int fd) {
    if (likely(fd < load_relaxed(&internal_fd_lower_bound)))
        return false;
    const struct fd_entry *entry = fd_table_find(fd);
    return entry && entry->is_internal;
}

// Returns the lowest descriptor that a concurrent internal_fd_assign is expected to allocate.
int internal_fd_get_allocation_bound(void);

// Duplicates a referenced file before its descriptor is closed. Returns false if it cannot.
bool internal_fd_assign(struct m *self, struct fd_entry *entry);

// Closes that duplicate, for the G that runs on `self`. The entry has no references.
void internal_fd_close(struct m *self, struct fd_entry *entry);

// Call when `fd` has been allocated to the program, or before F_DUPFD with that argument.
void internal_fd_move_above(struct m *self, int fd);

// Call before a syscall that may allocate `count` descriptors, and that cannot be repeated after EMFILE.
enum { MAX_RESERVED_FDS = 253 }; // the kernel's SCM_MAX_FD
void internal_fd_reserve(struct m *self, int count);

// Call after RLIMIT_NOFILE may have changed.
void internal_fd_note_limit_change(void);

// Returns the soft RLIMIT_NOFILE, or INT_MAX if that is lower or the limit cannot be read.
int fd_get_limit(void);

// The set of internal descriptors does not change while this lock is held.
void internal_fd_lock(void);
void internal_fd_unlock(void);

// If `fd` is internal, moves its file to another descriptor. Requires the lock.
void internal_fd_relocate(struct m *self, int fd);

// Returns the lowest internal descriptor not below `fd`, or -1.
int internal_fd_get_next(unsigned fd);

// Call after EMFILE. Returns true if it has freed a descriptor.
bool internal_fd_release_poller(struct m *self);

// Returns true if the poller had no descriptor and now has one.
bool internal_fd_restore_poller(struct m *self);

// Closes the internal descriptors in a copy of the table. The lock must have been held when it was copied.
void internal_fd_close_inherited(void);

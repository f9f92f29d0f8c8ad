// The emulation state of an open /proc file. Duplicates of a descriptor share it, as they share the file.
#pragma once

#include "syscall_shims/fd/fd_table.h"

enum proc_node {
    PROC_NOT_EMULATED,

    // Directories outside /proc through which a path can reach it.
    PROC_FILE_SYSTEM_ROOT,
    PROC_DEV,

    // Nodes whose descriptors get a proc_entry: first the directories, then the files that goro rewrites.
    PROC_ROOT,
    PROC_TASK_LIST,
    PROC_THREAD, // /proc/ID or /proc/ID/task/ID
    PROC_FD,
    PROC_FDINFO,
    PROC_NS,
    PROC_ATTR,
    PROC_STAT,
    PROC_STATUS,
    PROC_COMM,
    PROC_SCHEDSTAT,
    PROC_SYSCALL,
    PROC_TIMER_SLACK,
    PROC_TIMERS,
    PROC_CHILDREN,

    PROC_THREAD_SELF, // the link itself
    PROC_FD_LINK,
    PROC_MAPS,
    PROC_CREDENTIAL, // a file that only its own kernel thread may write
};

struct proc_location {
    enum proc_node node;
    int tid, kernel_tid;
    int linked_fd;         // for PROC_FD_LINK
    bool is_in_task;       // below task/; otherwise its counters are those of the process
    bool has_unshared_fds; // the thread's descriptor table has no internal descriptors
};

struct proc_entry {
    struct proc_location location;
    bool is_path_only, is_writable;
    _Atomic uint32_t ref_count;

    struct lock lock; // guards the following members
    long position;    // replaces the kernel's file position, for a rewritten file or a task list
    struct string_buffer contents;
    long next_read_offset; // a read at any other offset regenerates `contents`
};

// Returns an entry with one reference, or NULL if there is no memory.
struct proc_entry *proc_entry_create(const struct proc_location *location, long open_flags);

// Takes no lock, so the result may be stale.
static inline bool proc_entry_exists(const struct thread *t, long fd) {
    const struct fd_entry *descriptor = fd_table_find((int)fd);
    return unlikely(descriptor && descriptor->kind == FD_KIND_PROC) && !thread_has_unshared_fds(t);
}

// Takes a reference. Returns NULL if `fd` has no proc_entry.
struct proc_entry *proc_entry_acquire(const struct thread *t, long fd);
void proc_entry_release(struct proc_entry *entry);

// Gives the new descriptor `fd` a reference to `entry`. Returns false if there is no memory.
bool proc_entry_attach(struct proc_entry *entry, int fd);

// Returns an empty buffer, whose `bytes` is NULL if there is no memory.
struct string_buffer proc_buffer_alloc(size_t capacity);
void proc_buffer_free(struct string_buffer *buffer);

// Releases the reference that `descriptor` holds.
void proc_entry_detach(struct fd_entry *descriptor);

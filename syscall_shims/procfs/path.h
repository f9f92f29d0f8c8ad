// Resolves a path in /proc to a proc_location, and translates it to the kernel's path.
#pragma once

#include <linux/limits.h>

#include "syscall_shims/fd/proc_entry.h"

static inline bool proc_is_emulated_file(enum proc_node node) {
    return node >= PROC_STAT && node <= PROC_CHILDREN;
}

static inline bool proc_lists_internal_fds(const struct proc_location *location) {
    return (location->node == PROC_FD || location->node == PROC_FDINFO) && !location->has_unshared_fds;
}

// An exited main thread keeps its entries, as a zombie.
static inline bool proc_thread_is_listed(int tid) {
    return tid == process_id || thread_exists(tid);
}

struct proc_path {
    struct proc_location location;
    bool traverses_thread_self;
    char kernel_path[PATH_MAX];
};

// Resolves `user_path` from `path->location`. Returns 0, or a negative errno for a path that names an M, an
// exited thread or an internal descriptor.
long proc_path_walk(const struct thread *t, char *user_path, bool follows_last, struct proc_path *path);

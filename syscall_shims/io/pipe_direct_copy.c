#include "syscall_shims/io/pipe_direct_copy.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "syscall_shims/core/handler.h"
#include "syscall_shims/core/open_fds.h"
#include "syscall_shims/fd/classify.h"
#include "syscall_shims/seccomp/filter_state.h"

// The low bits of `reader_state`.
enum { READER_NEEDS_WAKEUP = 1, READER_CLAIMED = 2, READER_FLAGS = 3 };
enum { READER_SLOT_COUNT = 1 << 14 };

typedef struct fd_entry *_Atomic reader_slot;

static PER_PROCESS struct {
    void *_Atomic readers; // indexed by pipe id: the entry on which a reader last registered
    _Atomic bool is_disabled;
} pipes;

void pipe_direct_disable(void) {
    if (!load_relaxed(&pipes.is_disabled))
        pipes.is_disabled = true;
}

void pipe_direct_disable_if_pipe(int fd) {
    if (pipe_is_anonymous(fd))
        pipe_direct_disable();
}

// Another process that has the pipe could enable O_ASYNC at any time.
static bool is_direct_copy_allowed(const struct fd_entry *entry) {
    return !load_relaxed(&pipes.is_disabled) && !load_relaxed(&seccomp_is_in_use) &&
           !fd_entry_may_be_shared(entry) && !entry->is_kernel_only;
}

static bool is_watcher_or_fault_handler(int fd) {
    char target[FD_LINK_BYTES];
    return !fd_read_link(fd, target) || string_skip_prefix(target, "anon_inode:inotify") ||
           string_skip_prefix(target, "anon_inode:[fanotify]") ||
           string_skip_prefix(target, "anon_inode:[userfaultfd]");
}

// Scans for descriptors that were created before activation, and then allocates the reader table.
static COLD reader_slot *initialize_reader_table(void) {
    for (int fd = -1; !pipes.is_disabled && (fd = open_fds_get_next(fd)) >= 0;)
        if (is_watcher_or_fault_handler(fd))
            pipe_direct_disable();
    return pipes.is_disabled ? NULL : pages_map_once(&pipes.readers, READER_SLOT_COUNT * sizeof(reader_slot));
}

// For a pipe that may predate activation: whether a child, past or present, or the parent may have it too.
static bool may_be_inherited(int fd, const struct stat *status) {
    siginfo_t child;
    struct rusage children_usage = {0};
    SYS(getrusage, RUSAGE_CHILDREN, &children_usage);
    if (children_usage.ru_minflt ||
        SYS(waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | __WALL) != -ECHILD)
        return true;
    char path_bytes[64];
    struct string_buffer path = string_buffer_wrap(path_bytes, sizeof path_bytes);
    string_buffer_append(&path, "/proc/");
    string_buffer_append_number(&path, (uint64_t)SYS(getppid));
    string_buffer_append(&path, "/fd/");
    string_buffer_append_number(&path, (uint64_t)fd);
    struct stat parent_status = {0};
    long error = SYS(newfstatat, AT_FDCWD, path.bytes, &parent_status, 0);
    return error ? error != -ENOENT
                 : parent_status.st_ino == status->st_ino && parent_status.st_dev == status->st_dev;
}

// Inode numbers wrap around, so the pipe's creation time is part of its id.
static uint64_t query_pipe_id(int fd, int access_mode, bool is_private) {
    struct stat status = {0};
    long flags = SYS(fcntl, fd, F_GETFL);
    if ((flags & (O_ACCMODE | O_ASYNC)) != access_mode || !pipe_is_anonymous(fd) ||
        SYS(fcntl, fd, F_GETPIPE_SZ) <= (long)PAGE_BYTES || SYS(fstat, fd, &status) ||
        (!is_private && may_be_inherited(fd, &status)))
        return PIPE_ID_INELIGIBLE;
    uint64_t creation_time = (uint64_t)time_from_spec(status.st_ctim) | 1;
    return creation_time << 32 | (uint32_t)status.st_ino;
}

static COLD uint64_t initialize_pipe_id(struct fd_entry *entry, int fd, int access_mode) {
    uint64_t id = PIPE_ID_INELIGIBLE;
    // The lock delays a close, after which `fd` might refer to another pipe.
    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    if (fd_table_find(fd) == entry) {
        id = query_pipe_id(fd, access_mode, fd_entry_is_private(entry));
        entry->pipe.is_write_end = access_mode == O_WRONLY;
        entry->pipe.id = id;
    }
    lock_release(&entry->source.lock);
    return id;
}

// Returns the pipe's slot in the reader table, or NULL if the pipe is not eligible.
static reader_slot *get_reader_slot(struct thread *t, struct fd_entry *entry, bool is_write) {
    uint64_t id = load_acquire(&entry->pipe.id);
    if (unlikely(id == PIPE_ID_UNKNOWN))
        id = initialize_pipe_id(entry, (int)get_syscall_args(t)[0], is_write ? O_WRONLY : O_RDONLY);
    if (id == PIPE_ID_INELIGIBLE || entry->pipe.is_write_end != is_write)
        return NULL;
    reader_slot *readers = load_acquire(&pipes.readers);
    if (unlikely(!readers))
        readers = initialize_reader_table();
    return readers ? &readers[id % READER_SLOT_COUNT] : NULL;
}

bool pipe_direct_register_reader(struct thread *t, struct fd_entry *entry, bool needs_wakeup) {
    if (entry->kind != FD_KIND_PIPE || get_syscall_number(t) != __NR_read || !is_direct_copy_allowed(entry) ||
        poller_has_exclusive_waiters(&entry->source, DIRECTION_READ))
        return false;
    reader_slot *slot = get_reader_slot(t, entry, false);
    if (!slot)
        return false;
    if (load_relaxed(slot) != entry)
        store_release(slot, entry);
    context_save_access_rights(&t->g.context);
    uintptr_t expected = 0;
    return compare_swap(&entry->pipe.reader_state, &expected,
                        (uintptr_t)t | (needs_wakeup ? READER_NEEDS_WAKEUP : 0));
}

bool pipe_direct_unregister_reader(struct thread *t, struct fd_entry *entry) {
    unsigned round_count = 0;
    for (uintptr_t state;
         ((state = load_acquire(&entry->pipe.reader_state)) & ~(uintptr_t)READER_FLAGS) == (uintptr_t)t;)
        if (state & READER_CLAIMED || !compare_swap(&entry->pipe.reader_state, &state, 0))
            backoff(&round_count);
    return t->wait.io.bytes_done;
}

// A copy that faulted midway would leave data in the reader's buffer that was never written to the pipe.
static bool is_readable(const char *bytes, size_t size) {
    uint32_t word;
    return user_load32((const uint32_t *)((uintptr_t)(bytes + size - 1) & -sizeof word), &word);
}

static bool copy_to_reader(struct thread *t, const struct fd_entry *entry, struct thread *reader,
                           const struct fd_entry *reader_entry) {
    const long *from = get_syscall_args(t);
    const long *to = get_syscall_args(reader);
    size_t size = (size_t)from[2];
    bool overlaps = (size_t)(to[1] - from[1]) < size;
    int unread_bytes = 1;
    if (!is_direct_copy_allowed(reader_entry) ||
        load_acquire(&reader_entry->pipe.id) != load_relaxed(&entry->pipe.id) ||
        reader_entry->source.fd != (int)to[0] || size > (size_t)to[2] || (size_t)to[2] > INT_MAX ||
        overlaps || !context_matches_access_rights(&reader->g.context))
        return false;
    SYS(ioctl, from[0], FIONREAD, &unread_bytes);
    chaos_inject_delay();
    if (unread_bytes || !is_readable((const char *)from[1], size) ||
        !user_copy((void *)to[1], (const void *)from[1], size))
        return false;
    reader->wait.io.bytes_done = (uint32_t)size;
    return true;
}

// Kernels before 6.15 update a pipe's mtime at each write, so one write per coarse tick goes to the kernel.
static bool needs_mtime_update(struct fd_entry *entry) {
    uint32_t now = load_relaxed(&clock_coarse_ms);
    if (likely(entry->pipe.last_kernel_write_ms == now))
        return false;
    entry->pipe.last_kernel_write_ms = now;
    return true;
}

bool pipe_direct_try_write(struct thread *t, struct fd_entry *entry) {
    if (!load_relaxed(&pipes.readers) || get_syscall_number(t) != __NR_write ||
        (size_t)get_syscall_args(t)[2] - 1 >= PIPE_BUF || !is_direct_copy_allowed(entry))
        return false;
    reader_slot *slot = get_reader_slot(t, entry, true);
    struct fd_entry *reader_entry = slot ? load_acquire(slot) : NULL;
    uintptr_t state = reader_entry ? load_relaxed(&reader_entry->pipe.reader_state) : 0;
    if (!state || state & READER_CLAIMED || needs_mtime_update(entry) ||
        !compare_swap(&reader_entry->pipe.reader_state, &state, state | READER_CLAIMED))
        return false;
    struct thread *reader = (struct thread *)(state & ~(uintptr_t)READER_FLAGS);
    bool is_done = copy_to_reader(t, entry, reader, reader_entry);
    bool has_unparked = is_done && state & READER_NEEDS_WAKEUP && g_unpark(&reader->g);
    store_release(&reader_entry->pipe.reader_state, 0);
    if (has_unparked)
        sched_wake(thread_get_m(t), &reader->g);
    return is_done;
}

// Syscalls that take a path, which may be in /proc.
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/create.h"
#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/fd/file_status.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/fd/proc_entry.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/memory/stack_pool.h"
#include "syscall_shims/procfs/contents.h"
#include "syscall_shims/procfs/path.h"
#include "syscall_shims/procfs/procfs.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/threads/tid.h"

enum { PROCFS_BLOCK_BYTES = 1024, PROC_ROOT_INODE = 1 };

// The index of the path argument.
enum path_argument { PATH_ONLY, PATH_WITH_DIRFD };

static inline bool starts_with(uint64_t head, const char *prefix, size_t length) {
    uint64_t expected = 0;
    __builtin_memcpy(&expected, prefix, length);
    return !((head ^ expected) << 8 * (sizeof head - length));
}
#define STARTS_WITH(head, prefix) starts_with(head, prefix, sizeof(prefix) - 1)

static inline bool may_start_in_proc_root(uint64_t head) {
    return STARTS_WITH(head, "self/") || STARTS_WITH(head, "thread-s");
}

// The only cost for a path outside /proc.
static inline bool may_be_proc_path(struct thread *t, enum path_argument form) {
    const long *arg = get_syscall_args(t);
    uint64_t head = 0;
    if (arg[form] && unlikely(!user_load64((const void *)arg[form], &head)))
        return true; // the path may be shorter than 8 bytes and end at an unmapped page
    if (!STARTS_WITH(head, "/"))
        return may_start_in_proc_root(head) || (form == PATH_WITH_DIRFD && proc_entry_exists(t, arg[0]));
    return STARTS_WITH(head, "/proc") || STARTS_WITH(head, "/dev/fd") || STARTS_WITH(head, "//") ||
           STARTS_WITH(head, "/./") || STARTS_WITH(head, "/../");
}

struct lookup {
    struct syscall_args args; // for the kernel
    struct proc_path path;
};

static struct proc_location get_fd_location(struct thread *t, long fd) {
    struct proc_entry *entry = proc_entry_acquire(t, fd);
    struct proc_location location = entry ? entry->location : (struct proc_location){PROC_NOT_EMULATED};
    proc_entry_release(entry);
    return location;
}

// For a directory that goro did not see opened. `fd` may be AT_FDCWD.
static bool is_proc_root(int fd) {
    struct stat status = {0};
    long error = fd == AT_FDCWD ? SYS(stat, ".", &status) : SYS(fstat, fd, &status);
    return !error && status.st_ino == PROC_ROOT_INODE && status.st_blksize == PROCFS_BLOCK_BYTES;
}

// An unreadable or overlong path is left unchanged, so that the kernel returns the error.
static long resolve_path(struct thread *t, enum path_argument form, bool follows_link,
                         struct lookup *lookup) {
    const long *arg = get_syscall_args(t);
    char user_path[PATH_MAX + 1];
    memset(user_path, 0, sizeof(uint64_t));
    lookup->args = copy_syscall_args(t);
    lookup->path.location = (struct proc_location){PROC_NOT_EMULATED};
    lookup->path.traverses_thread_self = false;
    if (arg[form] &&
        (!user_read_string(user_path, arg[form], sizeof user_path) || strlen(user_path) == PATH_MAX))
        return 0;
    if (user_path[0] == '/')
        lookup->path.location.node = PROC_FILE_SYSTEM_ROOT;
    else if (form == PATH_WITH_DIRFD)
        lookup->path.location = get_fd_location(t, arg[0]);
    uint64_t head;
    memcpy(&head, user_path, sizeof head);
    if (lookup->path.location.node == PROC_NOT_EMULATED && may_start_in_proc_root(head) &&
        is_proc_root(form == PATH_WITH_DIRFD ? (int)arg[0] : AT_FDCWD))
        lookup->path.location.node = PROC_ROOT;
    if (!user_path[0] || lookup->path.location.node == PROC_NOT_EMULATED)
        return 0;
    lookup->args.values[form] = (long)lookup->path.kernel_path;
    return proc_path_walk(t, user_path, follows_link, &lookup->path);
}

// In the /proc of another pid namespace an M has a different tid, so only thread-self resolves to it.
static bool must_retry_untranslated(const struct lookup *lookup, long result) {
    return result == -ENOENT && lookup->path.traverses_thread_self;
}

static long forward_resolved(struct thread *t, const struct lookup *lookup) {
    long result = forward_syscall(t, CALL_MAY_BLOCK, get_syscall_number(t), lookup->args.values);
    return must_retry_untranslated(lookup, result) ? forward_may_block(t) : result;
}

static long resolve_and_forward(struct thread *t, enum path_argument form, bool follows_link,
                                struct lookup *lookup) {
    long error = resolve_path(t, form, follows_link, lookup);
    return error ? error : forward_resolved(t, lookup);
}

static NOINLINE long forward_proc_path(struct thread *t, enum path_argument form) {
    struct lookup lookup;
    return resolve_and_forward(t, form, true, &lookup);
}

long shim_translate_path(struct thread *t) {
    return unlikely(may_be_proc_path(t, PATH_ONLY)) ? forward_proc_path(t, PATH_ONLY) : forward_may_block(t);
}

long shim_translate_path_at(struct thread *t) {
    return unlikely(may_be_proc_path(t, PATH_WITH_DIRFD)) ? forward_proc_path(t, PATH_WITH_DIRFD)
                                                          : forward_may_block(t);
}

static long get_open_flags(struct thread *t, enum path_argument form) {
    long flags = get_syscall_args(t)[form + 1];
    if (get_syscall_number(t) == __NR_creat)
        return O_WRONLY;
    if (get_syscall_number(t) == __NR_openat2 && !user_read(&flags, flags)) // they come first in open_how
        return 0;
    return flags;
}

// A credential file holds state of one kernel thread, and checks that its writer is that thread.
static bool needs_locked_thread(const struct proc_location *location, long flags) {
    return location->node == PROC_CREDENTIAL && (flags & O_ACCMODE) != O_RDONLY;
}

// In a chroot /proc may be another file system. Where fstatfs may be forbidden, the path is trusted unless
// the file's block size rules procfs out.
static bool is_in_procfs(long fd) {
    struct stat status = {0};
    struct statfs file_system = {0};
    if (!seccomp_allows_optional_syscalls())
        return SYS(fstat, fd, &status) || status.st_blksize == PROCFS_BLOCK_BYTES;
    return !SYS(fstatfs, fd, &file_system) && file_system.f_type == PROC_SUPER_MAGIC;
}

static NOINLINE long open_proc_path(struct thread *t, enum path_argument form) {
    struct lookup lookup;
    struct proc_location *location = &lookup.path.location;
    long flags = get_open_flags(t, form);
    long error = resolve_path(t, form, !(flags & O_NOFOLLOW), &lookup);
    if (!error && needs_locked_thread(location, flags)) {
        long tid = location->tid;
        error = tid_lock_and_translate(t, &tid, LOCK_CREDENTIALS);
        if (!error)
            error = resolve_path(t, form, !(flags & O_NOFOLLOW), &lookup);
    }
    if (error)
        return error;
    if (location->node == PROC_FD_LINK)
        *location = get_fd_location(t, location->linked_fd);
    if (location->node == PROC_MAPS)
        stack_pool_unmap_free_stacks();

    bool needs_entry =
        location->node >= PROC_ROOT && location->node <= PROC_CHILDREN && !thread_has_unshared_fds(t);
    struct proc_entry *entry = needs_entry ? proc_entry_create(location, flags) : NULL;
    if (needs_entry && !entry)
        return -ENOMEM;
    long fd = forward_and_record_fd(t, CALL_MAY_BLOCK, get_syscall_number(t), lookup.args.values, NULL);
    if (must_retry_untranslated(&lookup, fd))
        fd = shim_create_fd(t);
    if (entry && fd >= 0 && is_in_procfs(fd) && !proc_entry_attach(entry, (int)fd)) {
        SYS(close, fd);
        fd = -ENOMEM;
    }
    proc_entry_release(entry);
    return fd;
}

long shim_open(struct thread *t) {
    enum path_argument form = get_syscall_number(t) == __NR_open || get_syscall_number(t) == __NR_creat
                                  ? PATH_ONLY
                                  : PATH_WITH_DIRFD;
    return unlikely(may_be_proc_path(t, form)) ? open_proc_path(t, form) : shim_create_fd(t);
}

static uint64_t count_internal_fds(void) {
    uint64_t count = 0;
    internal_fd_lock();
    for (int fd = internal_fd_get_next(0); fd >= 0; fd = internal_fd_get_next((unsigned)fd + 1))
        count++;
    internal_fd_unlock();
    return count;
}

// A task list has a link for each thread, and since Linux 6.2 the size of fd is the count of descriptors.
static void correct_counts(const struct proc_location *location, void *links, void *size_address) {
    uint64_t size;
    if (location->node == PROC_TASK_LIST)
        user_store32(links, proc_get_thread_count() + 2);
    if (location->node == PROC_FD && proc_lists_internal_fds(location) && user_load64(size_address, &size)) {
        uint64_t internal_count = count_internal_fds();
        size -= MIN(size, internal_count);
        user_write(size_address, &size);
    }
}

static NOINLINE long stat_proc_path(struct thread *t, enum path_argument form) {
    const long *arg = get_syscall_args(t);
    long number = get_syscall_number(t);
    struct lookup lookup;
    long error;
    if (number == __NR_fstat) {
        lookup.path.location = get_fd_location(t, arg[0]);
        error = forward_may_block(t);
    } else {
        bool follows_link = form == PATH_ONLY ? number == __NR_stat
                                              : !(arg[number == __NR_statx ? 2 : 3] & AT_SYMLINK_NOFOLLOW);
        error = resolve_and_forward(t, form, follows_link, &lookup);
    }
    if (error)
        return error;
    struct statx *extended = (struct statx *)arg[4];
    struct stat *basic = (struct stat *)arg[form + 1];
    if (number == __NR_statx)
        correct_counts(&lookup.path.location, &extended->stx_nlink, &extended->stx_size);
    else
        correct_counts(&lookup.path.location, &basic->st_nlink, &basic->st_size);
    return 0;
}

long shim_stat(struct thread *t) {
    long number = get_syscall_number(t);
    enum path_argument form = number == __NR_newfstatat || number == __NR_statx ? PATH_WITH_DIRFD : PATH_ONLY;
    bool may_be_in_proc =
        number == __NR_fstat ? proc_entry_exists(t, get_syscall_args(t)[0]) : may_be_proc_path(t, form);
    return unlikely(may_be_in_proc) ? stat_proc_path(t, form) : forward_stat(t);
}

// The kernel returns PID/task/TID with the tid of the calling M.
static long read_thread_self(struct thread *t, enum path_argument form, struct syscall_args args) {
    const long *arg = get_syscall_args(t);
    char target[64] = {0};
    args.values[form + 1] = (long)target;
    args.values[form + 2] = sizeof target - 1;
    long length = forward_syscall(t, CALL_MAY_BLOCK, get_syscall_number(t), args.values);
    if (length < 0)
        return length;
    while (length && target[length - 1] != '/')
        length--;
    struct string_buffer text = {target, (size_t)length, sizeof target};
    string_buffer_append_number(&text, (uint64_t)t->tid);
    size_t count = MIN(text.length, (size_t)(int)arg[form + 2]);
    return user_copy((void *)arg[form + 1], target, count) ? (long)count : -EFAULT;
}

static NOINLINE long readlink_proc_path(struct thread *t, enum path_argument form) {
    struct lookup lookup;
    if ((int)get_syscall_args(t)[form + 2] <= 0)
        return -EINVAL;
    long error = resolve_path(t, form, false, &lookup);
    if (error)
        return error;
    return lookup.path.location.node == PROC_THREAD_SELF ? read_thread_self(t, form, lookup.args)
                                                         : forward_resolved(t, &lookup);
}

long shim_readlink(struct thread *t) {
    enum path_argument form = get_syscall_number(t) == __NR_readlink ? PATH_ONLY : PATH_WITH_DIRFD;
    return unlikely(may_be_proc_path(t, form)) ? readlink_proc_path(t, form) : forward_may_block(t);
}

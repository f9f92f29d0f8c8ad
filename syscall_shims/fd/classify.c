#include "syscall_shims/fd/classify.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "syscall_shims/fd/fd_query.h"
#include "syscall_shims/fd/proc_entry.h"
#include "syscall_shims/seccomp/filter_state.h"

enum { PTMX_DEVICE = 0x502, SOCKET_TYPE_MASK = 0xf, FILTER_BITS = 4096, PROC_PATH_BYTES = 64 };

// A Bloom filter of the kernel-only files that may have several descriptors, keyed by inode and kind. All
// epoll instances have the same inode. A false positive costs only a hand-off.
static PER_PROCESS struct {
    _Atomic bool is_nonempty;
    _Atomic uint8_t bits[FILTER_BITS / 8];
} kernel_only_filter;

static bool is_on_file_system(int fd, long magic) {
    struct statfs file_system = {0};
    return !seccomp_is_in_use && !SYS(fstatfs, fd, &file_system) && file_system.f_type == magic;
}

bool pipe_is_anonymous(int fd) {
    return is_on_file_system(fd, PIPEFS_MAGIC);
}

static void format_proc_path(char path[PROC_PATH_BYTES], const char *directory, int fd) {
    struct string_buffer buffer = string_buffer_wrap(path, PROC_PATH_BYTES);
    string_buffer_append(&buffer, directory);
    string_buffer_append_number(&buffer, (uint64_t)fd);
}

bool fd_read_link(int fd, char target[FD_LINK_BYTES]) {
    char path[PROC_PATH_BYTES];
    format_proc_path(path, "/proc/thread-self/fd/", fd);
    long length = seccomp_is_in_use ? -EPERM : SYS(readlink, path, target, FD_LINK_BYTES - 1);
    target[MAX(length, 0)] = '\0';
    return length >= 0;
}

void fd_classify_socket(struct fd_entry *prototype, int family, int type, int protocol) {
    type &= SOCKET_TYPE_MASK;
    bool is_ip = family == AF_INET || family == AF_INET6;
    prototype->kind = type == SOCK_STREAM ? FD_KIND_STREAM : FD_KIND_DATAGRAM;
    if (family == AF_UNIX)
        prototype->socket_class = SOCKET_UNIX;
    else if (is_ip && type == SOCK_STREAM && (!protocol || protocol == IPPROTO_TCP))
        prototype->socket_class = SOCKET_TCP;
    else if (is_ip && type == SOCK_DGRAM && (!protocol || protocol == IPPROTO_UDP))
        prototype->socket_class = SOCKET_UDP;
    else
        prototype->socket_class = SOCKET_OTHER;
    prototype->is_kernel_only = prototype->socket_class == SOCKET_OTHER;
}

// Options may have been set before activation or by another process. Those tested here change where a read
// ends.
static void probe_socket(struct fd_entry *prototype, int fd) {
    fd_classify_socket(prototype, socket_get_option(fd, SO_DOMAIN), socket_get_option(fd, SO_TYPE),
                       socket_get_option(fd, SO_PROTOCOL));
    if (prototype->kind == FD_KIND_STREAM &&
        (socket_get_option(fd, SO_RCVLOWAT) > 1 ||
         (prototype->socket_class == SOCKET_UNIX && socket_passes_credentials(fd))))
        prototype->is_kernel_only = true;
}

static enum fd_kind probe_anonymous_inode(int fd) {
    static const struct {
        char link[24];
        enum fd_kind kind;
    } kinds[] = {
        {"anon_inode:[eventfd]", FD_KIND_EVENT},     {"anon_inode:[timerfd]", FD_KIND_EVENT},
        {"anon_inode:inotify", FD_KIND_EVENT},       {"anon_inode:[pidfd]", FD_KIND_EVENT},
        {"anon_inode:[signalfd]", FD_KIND_SIGNALFD}, {"anon_inode:[eventpoll]", FD_KIND_EPOLL},
    };
    char target[FD_LINK_BYTES];
    fd_read_link(fd, target);
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        if (string_skip_prefix(target, kinds[i].link))
            return kinds[i].kind;
    return FD_KIND_OTHER;
}

static void probe_file(struct fd_entry *prototype, int fd, const struct stat *status) {
    char terminal_settings[64];
    switch (status->st_mode & S_IFMT) {
    case 0:
        prototype->kind = (uint8_t)probe_anonymous_inode(fd);
        prototype->poll_is_reliable = true;
        break;
    case S_IFIFO:
        // If a FIFO has had no writer since it was opened, read returns 0 but poll reports no POLLHUP.
        prototype->kind = FD_KIND_PIPE;
        prototype->poll_is_reliable =
            pipe_is_anonymous(fd) || (SYS(fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDWR;
        break;
    case S_IFSOCK:
        probe_socket(prototype, fd);
        break;
    case S_IFCHR:
        if (status->st_rdev == PTMX_DEVICE) { // has no job control or line editing
            prototype->kind = FD_KIND_PIPE;
            prototype->poll_is_reliable = true;
        } else if (seccomp_is_in_use) { // the filter may forbid TCGETS
            prototype->kind = FD_KIND_TERMINAL;
            prototype->is_kernel_only = true;
        } else {
            prototype->kind = SYS(ioctl, fd, TCGETS, terminal_settings) ? FD_KIND_DEVICE : FD_KIND_TERMINAL;
        }
        break;
    default:
        prototype->kind = FD_KIND_FILE;
    }
}

static uint64_t hash_inode(const struct stat *status) {
    return (status->st_ino + (status->st_dev << 32)) | 1UL << 63;
}

// Classifies a new entry, or verifies that a classified one still describes the file behind `fd`.
static NOINLINE struct fd_entry *refresh_entry(struct thread *t, struct fd_entry *entry, int fd) {
    struct stat status = {0};
    if (SYS(fstat, fd, &status))
        return NULL;
    struct fd_entry prototype = {.inode_key = hash_inode(&status)};
    if (entry->kind == FD_KIND_PROC
            ? seccomp_is_in_use || is_on_file_system(fd, PROC_SUPER_MAGIC)
            : entry->kind != FD_KIND_UNKNOWN && entry->inode_key == prototype.inode_key)
        return entry;
    if (entry->kind == FD_KIND_PROC)
        proc_entry_detach(entry);
    probe_file(&prototype, fd, &status);

    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    bool is_current = fd_table_find(fd) == entry && !entry->is_internal;
    bool was_classified = entry->kind != FD_KIND_UNKNOWN;
    if (is_current && entry->inode_key != prototype.inode_key && !entry->proc_entry) {
        // An entry that was created from a prototype has no inode key, and usually still has its file.
        prototype.is_kernel_only |= !entry->inode_key && entry->is_kernel_only;
        fd_entry_reset(entry, &prototype);
    }
    lock_release(&entry->source.lock);
    if (is_current && was_classified)
        fd_entry_unregister(thread_get_m(t), entry);
    return is_current ? entry : NULL;
}

struct fd_entry *fd_classify(struct thread *t, int fd) {
    struct fd_entry *entry = thread_has_unshared_fds(t) ? NULL : fd_table_find_or_create(fd);
    if (!entry || likely(entry->kind != FD_KIND_UNKNOWN && !load_relaxed(&fd_table_needs_verification)))
        return entry;
    return refresh_entry(t, entry, fd);
}

void fd_classify_as_file(struct fd_entry *entry, int fd) {
    static const struct fd_entry prototype = {.kind = FD_KIND_FILE};
    lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
    if (entry->kind == FD_KIND_UNKNOWN && fd_table_find(fd) == entry && !entry->is_internal)
        fd_entry_reset(entry, &prototype);
    lock_release(&entry->source.lock);
}

static unsigned get_filter_index(struct fd_entry *entry, int fd) {
    struct stat status = {0};
    if (!entry->inode_key && !SYS(fstat, fd, &status))
        entry->inode_key = hash_inode(&status);
    return (unsigned)((entry->inode_key + entry->kind) % FILTER_BITS);
}

bool fd_is_kernel_only(struct fd_entry *entry, int fd) {
    if (likely(!load_relaxed(&kernel_only_filter.is_nonempty)) || entry->is_kernel_only ||
        fd_entry_is_private(entry) || (!fd_entry_is_socket(entry) && entry->kind != FD_KIND_EPOLL))
        return entry->is_kernel_only;
    unsigned index = get_filter_index(entry, fd);
    return load_relaxed(&kernel_only_filter.bits[index / 8]) >> index % 8 & 1;
}

void fd_set_kernel_only(struct fd_entry *entry, int fd) {
    entry->is_kernel_only = true;
    if (fd_entry_is_private(entry))
        return;
    unsigned index = get_filter_index(entry, fd);
    kernel_only_filter.bits[index / 8] |= (uint8_t)(1U << index % 8);
    kernel_only_filter.is_nonempty = true;
}

void fd_mark_duplicated(const struct thread *t, int fd) {
    struct fd_entry *entry = fd_table_find_for_thread(t, fd);
    if (!entry)
        return;
    entry->private_epoch = 0;
    if (entry->is_kernel_only)
        fd_set_kernel_only(entry, fd);
}

static bool is_pollable_kind(const struct fd_entry *entry) {
    return fd_entry_is_socket(entry) || entry->kind == FD_KIND_PIPE || entry->kind == FD_KIND_EVENT ||
           (entry->kind == FD_KIND_TERMINAL && !entry->is_kernel_only);
}

// With EPOLLEXCLUSIVE the kernel wakes only a task that is blocked in epoll_wait. A signalfd's readiness
// depends on the task that polls it, and a nested instance can gain any member later.
bool fd_is_pollable_epoll_member(struct thread *t, int fd, uint32_t events) {
    const struct fd_entry *entry = events & (EPOLLEXCLUSIVE | EPOLLWAKEUP) ? NULL : fd_classify(t, fd);
    return entry && is_pollable_kind(entry);
}

// Skips spaces, and advances `text` past the lowercase number that follows them.
static uint32_t parse_number(const char **text, uint32_t base) {
    uint32_t value = 0;
    while (**text == ' ')
        ++*text;
    for (; **text > ' '; ++*text)
        value = value * base + (uint32_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    return value;
}

// A member's line of fdinfo starts with "tfd: DECIMAL events: HEXADECIMAL ".
static bool is_pollable_fdinfo_line(struct thread *t, const char *line) {
    line = string_skip_prefix(line, "tfd:");
    if (!line)
        return true;
    int fd = (int)parse_number(&line, 10);
    line = string_skip_prefix(line, " events:");
    return line && fd_is_pollable_epoll_member(t, fd, parse_number(&line, 16));
}

// For an epoll instance whose epoll_ctl calls goro may not have intercepted.
static COLD void check_epoll_members(struct thread *t, struct fd_entry *entry, int fd) {
    char path[PROC_PATH_BYTES];
    format_proc_path(path, "/proc/thread-self/fdinfo/", fd);
    long info_fd = seccomp_is_in_use ? -EPERM : SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (info_fd < 0)
        return;
    char chunk[1024] = {0};
    char line[48];
    size_t length = 0;
    long size;
    while ((size = SYS(read, info_fd, chunk, sizeof chunk)) > 0 && !entry->is_kernel_only) {
        for (long i = 0; i < size; i++) {
            if (chunk[i] != '\n') {
                line[length] = chunk[i];
                length = MIN(length + 1, sizeof line - 1);
                continue;
            }
            line[length] = '\0';
            length = 0;
            if (!is_pollable_fdinfo_line(t, line))
                entry->is_kernel_only = true;
        }
    }
    SYS(close, info_fd);
    entry->has_checked_members = size >= 0;
}

bool fd_is_pollable(struct thread *t, struct fd_entry *entry, int fd) {
    if (entry->kind != FD_KIND_EPOLL)
        return is_pollable_kind(entry) || entry->kind == FD_KIND_SIGNALFD;
    if (unlikely(!entry->has_checked_members) && !entry->is_kernel_only)
        check_epoll_members(t, entry, fd);
    return entry->has_checked_members && !fd_is_kernel_only(entry, fd);
}

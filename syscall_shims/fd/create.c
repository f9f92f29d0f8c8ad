#include "syscall_shims/fd/create.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/classify.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/signals/pending.h"

static long forward_with_emfile_retry(struct thread *t, enum call_flags flags, long number,
                                      const long arg[6]) {
    long result = forward_syscall(t, flags, number, arg);
    if (unlikely(result == -EMFILE) && !thread_has_unshared_fds(t) &&
        internal_fd_release_poller(thread_get_m(t)))
        result = forward_syscall(t, flags, number, arg);
    return result;
}

long forward_and_record_fd(struct thread *t, enum call_flags flags, long number, const long arg[6],
                           const struct fd_entry *prototype) {
    long fd = forward_with_emfile_retry(t, flags, number, arg);
    if (fd >= 0 && !thread_has_unshared_fds(t))
        fd_table_record_open(thread_get_m(t), (int)fd, prototype);
    return fd;
}

static long create_anonymous_inode(struct thread *t, enum fd_kind kind, long flags) {
    const struct fd_entry prototype = {.kind = (uint8_t)kind,
                                       .is_nonblocking = flags & O_NONBLOCK,
                                       .poll_is_reliable = true,
                                       .has_checked_members = true};
    return forward_and_record_fd(t, CALL_MAY_BLOCK, get_syscall_number(t), get_syscall_args(t), &prototype);
}

// Opening a FIFO or a leased file waits for another process, which may have sent a signal first.
static long open_file(struct thread *t, long flags) {
    long fd = forward_and_record_fd(t, CALL_MAY_BLOCK, get_syscall_number(t), get_syscall_args(t), NULL);
    if (fd >= 0 && !(flags & (O_NONBLOCK | O_DIRECTORY | O_PATH | O_EXCL)))
        sync_pending_signals(t);
    return fd;
}

long shim_create_fd(struct thread *t) {
    const long *arg = get_syscall_args(t);
    switch (get_syscall_number(t)) {
    case __NR_open:
        return open_file(t, arg[1]);
    case __NR_openat:
        return open_file(t, arg[2]);
    case __NR_creat:
    case __NR_openat2:
        return open_file(t, 0);
    case __NR_epoll_create:
    case __NR_epoll_create1:
        return create_anonymous_inode(t, FD_KIND_EPOLL, 0);
    case __NR_eventfd:
    case __NR_inotify_init:
        return create_anonymous_inode(t, FD_KIND_EVENT, 0);
    case __NR_inotify_init1:
        return create_anonymous_inode(t, FD_KIND_EVENT, arg[0]);
    case __NR_eventfd2:
    case __NR_timerfd_create:
        return create_anonymous_inode(t, FD_KIND_EVENT, arg[1]);
    case __NR_pidfd_getfd:
        fd_mark_duplicated(t, (int)arg[1]); // the pidfd may refer to this process
        break;
    default:
        break;
    }
    return forward_and_record_fd(t, CALL_MAY_BLOCK, get_syscall_number(t), arg, NULL);
}

// With a descriptor other than -1, signalfd changes that file's mask.
long shim_signalfd(struct thread *t) {
    const long *arg = get_syscall_args(t);
    if ((int)arg[0] != -1)
        return forward_nonblocking(t);
    return create_anonymous_inode(t, FD_KIND_SIGNALFD, get_syscall_number(t) == __NR_signalfd4 ? arg[3] : 0);
}

static struct fd_entry make_socket_prototype(const long *arg) {
    struct fd_entry prototype = {.is_nonblocking = arg[1] & SOCK_NONBLOCK,
                                 .has_nonzero_timeout = {true, true}};
    fd_classify_socket(&prototype, (int)arg[0], (int)arg[1], (int)arg[2]);
    return prototype;
}

long shim_socket(struct thread *t) {
    const struct fd_entry prototype = make_socket_prototype(get_syscall_args(t));
    return forward_and_record_fd(t, CALL_MAY_BLOCK, __NR_socket, get_syscall_args(t), &prototype);
}

static long create_pair(struct thread *t, long fds_address, const struct fd_entry *prototype) {
    long error = forward_with_emfile_retry(t, CALL_MAY_BLOCK, get_syscall_number(t), get_syscall_args(t));
    int fds[2];
    if (!error && !thread_has_unshared_fds(t) && user_read(&fds, fds_address)) {
        fd_table_record_open(thread_get_m(t), fds[0], prototype);
        fd_table_record_open(thread_get_m(t), fds[1], prototype);
    }
    return error;
}

long shim_pipe(struct thread *t) {
    const long *arg = get_syscall_args(t);
    int flags = get_syscall_number(t) == __NR_pipe2 ? (int)arg[1] : 0;
    const struct fd_entry prototype = {.kind = FD_KIND_PIPE,
                                       .is_kernel_only = flags & ~(O_CLOEXEC | O_NONBLOCK | O_DIRECT),
                                       .is_nonblocking = flags & O_NONBLOCK,
                                       .poll_is_reliable = true};
    return create_pair(t, arg[0], &prototype);
}

long shim_socketpair(struct thread *t) {
    const struct fd_entry prototype = make_socket_prototype(get_syscall_args(t));
    return create_pair(t, get_syscall_args(t)[3], &prototype);
}

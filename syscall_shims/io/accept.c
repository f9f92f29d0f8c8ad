#include "syscall_shims/io/accept.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "syscall_shims/fd/classify.h"
#include "syscall_shims/fd/create.h"
#include "syscall_shims/fd/fd_query.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/io/message_batch.h"
#include "syscall_shims/io/poller_wait.h"
#include "syscall_shims/io/socket_error.h"
#include "syscall_shims/io/timeout_probe.h"

// An accepted socket inherits the options of its listener.
static long forward_accept(struct thread *t, struct fd_entry *listener, enum call_flags flags) {
    const long *arg = get_syscall_args(t);
    struct fd_entry prototype = {
        .kind = listener->kind,
        .socket_class = listener->socket_class,
        .is_kernel_only = fd_is_kernel_only(listener, (int)arg[0]),
        .is_accepted = true,
        .is_nonblocking = get_syscall_number(t) == __NR_accept4 && arg[3] & SOCK_NONBLOCK,
    };
    const struct kernel_wait wait = {listener, DIRECTION_READ, flags, .keeps_file = true};
    long fd = kernel_wait_forward(t, &wait, get_syscall_number(t), copy_syscall_args(t));
    if (unlikely(fd == -EMFILE) && internal_fd_release_poller(thread_get_m(t)))
        fd = kernel_wait_forward(t, &wait, get_syscall_number(t), copy_syscall_args(t));
    timeout_probe_inherit(&prototype, listener);
    if (fd >= 0)
        fd_table_record_open(thread_get_m(t), (int)fd, fd_entry_is_socket(&prototype) ? &prototype : NULL);
    return fd;
}

static long resume_in_kernel(struct thread *t);

// Ends the call, and returns the handler's result.
static long forward_call(struct thread *t, struct fd_entry *entry, enum call_flags flags) {
    long result = get_syscall_number(t) == __NR_recvmmsg ? message_batch_receive(t, entry, flags)
                                                         : forward_accept(t, entry, flags);
    return kernel_wait_finish(t, DIRECTION_READ, result, resume_in_kernel);
}

static long resume_in_kernel(struct thread *t) {
    return forward_call(t, t->wait.io.entry, CALL_MAY_BLOCK);
}

static bool is_last_fd_in_use(void) {
    int fd = fd_get_limit() - 1;
    return fd < 0 || (!fd_is_internal(fd) && SYS(fcntl, fd, F_GETFD) >= 0);
}

static long forward_when_ready(struct thread *t, struct fd_entry *entry);

static long resume_call(struct thread *t) {
    return forward_when_ready(t, t->wait.io.entry);
}

static long forward_when_ready(struct thread *t, struct fd_entry *entry) {
    uint32_t edge_count = load_acquire(&entry->source.edges[DIRECTION_READ]);
    int fd = fd_call_begin_attempt(t, (int)get_syscall_args(t)[0], NULL);
    bool is_ready = fd_get_ready_events(fd, POLLIN) || fd_call_is_nonblocking(t, entry, fd);
    fd_call_end_attempt(t, NULL);
    if (is_ready)
        return forward_call(t, entry, CALL_MAY_BLOCK);
    // accept allocates its descriptor before it waits, so the kernel may fail it at once.
    if (!fd_call_has_waited(t) && get_syscall_number(t) != __NR_recvmmsg && is_last_fd_in_use())
        return forward_call(t, entry, CALL_BLOCKS);
    long result = poller_wait_until_ready(t, entry, fd, DIRECTION_READ, edge_count, resume_call);
    if (result == WAIT_IN_KERNEL)
        return forward_call(t, entry, CALL_BLOCKS);
    return is_syscall_in_progress(result) ? result : fd_call_finish(t, DIRECTION_READ, result);
}

// `is_modeled` is whether the arguments allow waiting in the poller.
static long begin_call(struct thread *t, struct fd_entry *entry, bool is_modeled) {
    fd_call_init(t);
    if (is_modeled && !entry->is_nonblocking && !t->g.locked_m &&
        !fd_is_kernel_only(entry, (int)get_syscall_args(t)[0]))
        return forward_when_ready(t, entry);
    return forward_call(t, entry, CALL_MAY_BLOCK);
}

long shim_accept(struct thread *t) {
    const long *arg = get_syscall_args(t);
    struct fd_entry *entry = fd_classify(t, (int)arg[0]);
    if (!entry)
        return shim_create_fd(t);
    if (!entry->is_listener)
        entry->is_listener = socket_get_option((int)arg[0], SO_ACCEPTCONN);
    int flags = get_syscall_number(t) == __NR_accept4 ? (int)arg[3] : 0;
    return begin_call(t, entry, entry->is_listener && !(flags & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)));
}

long shim_recvmmsg(struct thread *t) {
    const long *arg = get_syscall_args(t);
    struct fd_entry *entry = fd_classify(t, (int)arg[0]);
    if (!entry)
        return forward_ipc(t);
    long error = socket_error_take(entry, (int)arg[0], DIRECTION_READ, (int)arg[3]);
    if (error)
        return error;
    bool has_modeled_flags = !((int)arg[3] & ~(MSG_WAITFORONE | MSG_TRUNC | MSG_CMSG_CLOEXEC));
    return begin_call(t, entry,
                      entry->kind == FD_KIND_DATAGRAM && (unsigned)arg[2] && has_modeled_flags && !arg[4]);
}

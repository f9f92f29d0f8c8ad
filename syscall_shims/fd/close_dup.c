#include "syscall_shims/fd/close_dup.h"

#include <fcntl.h>
#include <linux/close_range.h>

#include "syscall_shims/fd/classify.h"
#include "syscall_shims/fd/create.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/fd/proc_entry.h"
#include "syscall_shims/forward/forward.h"

static bool is_open_fd(int fd) {
    return !fd_is_internal(fd) && SYS(fcntl, fd, F_GETFD) != -EBADF;
}

static long duplicate_to_lowest_fd(struct thread *t) {
    fd_mark_duplicated(t, (int)get_syscall_args(t)[0]);
    return shim_create_fd(t);
}

static long duplicate_to_target_fd(struct thread *t) {
    const long *arg = get_syscall_args(t);
    struct m *m = thread_get_m(t);
    int source = (int)arg[0];
    int target = (int)arg[1];
    bool has_invalid_flags = get_syscall_number(t) == __NR_dup3 && (int)arg[2] & ~O_CLOEXEC;
    if (thread_has_unshared_fds(t) || source == target || has_invalid_flags)
        return forward_may_block(t);
    // A call that fails must leave the target's entry attached.
    if (target < 0 || target >= fd_get_limit() || !is_open_fd(source))
        return -EBADF;
    fd_mark_duplicated(t, source);

    // A free target must not become internal before the syscall. An open one cannot, and closing it may
    // block.
    internal_fd_lock();
    internal_fd_relocate(m, target);
    bool is_open = is_open_fd(target);
    uintptr_t token = 0;
    if (is_open) {
        internal_fd_unlock();
        token = fd_table_begin_close(m, target);
    }
    long result = forward_syscall(t, CALL_UNINTERRUPTIBLE, get_syscall_number(t), arg);
    if (is_open) {
        fd_table_end_close(target, token);
        return result;
    }
    internal_fd_unlock();
    if (result >= 0)
        internal_fd_move_above(m, target);
    return result;
}

// The new descriptor shares the /proc entry of the old one, if that has one.
static long duplicate_with_proc_entry(struct thread *t, syscall_handler *duplicate) {
    struct proc_entry *entry = proc_entry_acquire(t, get_syscall_args(t)[0]);
    long fd = duplicate(t);
    if (unlikely(entry) && fd >= 0)
        proc_entry_attach(entry, (int)fd);
    proc_entry_release(entry);
    return fd;
}

long shim_dup(struct thread *t) {
    return duplicate_with_proc_entry(t, duplicate_to_lowest_fd);
}

long shim_dup2(struct thread *t) {
    return duplicate_with_proc_entry(t, duplicate_to_target_fd);
}

// The kernel asks to restart close only while a seccomp listener has not answered, and `fd` is then still
// open.
static long forward_close(struct thread *t, int fd) {
    return handoff_call(&t->g, CALL_UNINTERRUPTIBLE, __NR_close, (const long[6]){fd});
}

static long close_fd(struct thread *t, int fd) {
    // A descriptor that is not open could become internal before the syscall.
    if (fd >= internal_fd_get_allocation_bound()) {
        internal_fd_lock();
        bool is_open = is_open_fd(fd);
        internal_fd_unlock();
        if (!is_open)
            return -EBADF;
    }
    uintptr_t token = fd_table_begin_close(thread_get_m(t), fd);
    long result = forward_close(t, fd);
    fd_table_end_close(fd, token);
    return result;
}

long shim_close(struct thread *t) {
    int fd = (int)get_syscall_args(t)[0];
    const struct fd_entry *entry = fd_table_find_for_thread(t, fd);
    bool may_linger = !entry || entry->kind == FD_KIND_UNKNOWN || entry->kind == FD_KIND_STREAM;
    if (may_linger && handoff_must_leave_first_m(&t->g))
        return SHIM_RESTART;
    return thread_has_unshared_fds(t) ? forward_close(t, fd) : close_fd(t, fd);
}

// Closes the descriptors in [start, end) that are not internal.
static long close_range_except_internal(struct thread *t, uint64_t start, uint64_t end) {
    long result = 0;
    while (start < end && !result) {
        int internal_fd = internal_fd_get_next((unsigned)start);
        uint64_t run_end = internal_fd < 0 ? end : MIN(end, (uint64_t)internal_fd);
        if (run_end > start)
            result = forward_syscall(t, CALL_UNINTERRUPTIBLE, __NR_close_range,
                                     (const long[6]){(long)start, (long)run_end - 1});
        start = run_end + 1;
    }
    return result;
}

long fd_close_range(struct thread *t) {
    const long *arg = get_syscall_args(t);
    unsigned first = (unsigned)arg[0];
    unsigned last = (unsigned)arg[1];
    unsigned flags = (unsigned)arg[2];
    if (thread_has_unshared_fds(t) || first > last || flags & ~CLOSE_RANGE_UNSHARE)
        return forward_may_block(t);
    // Descriptors with entries are closed individually, because calls may be waiting on them.
    for (int fd = fd_table_get_next_fd(first); fd >= 0 && (unsigned)fd <= last;
         fd = fd_table_get_next_fd((unsigned)fd + 1))
        close_fd(t, fd);

    // Closing may block, so the lock is held only for the part where internal descriptors are allocated.
    uint64_t end = (uint64_t)last + 1;
    uint64_t split = MAX(first, MIN(end, (uint64_t)internal_fd_get_allocation_bound()));
    long result = close_range_except_internal(t, first, split);
    if (result)
        return result;
    internal_fd_lock();
    result = close_range_except_internal(t, split, end);
    internal_fd_unlock();
    return result;
}

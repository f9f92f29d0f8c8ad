#include "syscall_shims/io/pollset.h"

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/classify.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/signalfd.h"
#include "syscall_shims/io/poller_wait.h"
#include "syscall_shims/signals/mask.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/signalfd_waiters.h"

// A thread's `pollset_count` is the number of its watches, or this while it retries periodically without any.
enum { RETRYING_WITHOUT_WATCHES = UINT8_MAX };

struct watch {
    struct poll_waiter waiter; // has no G if the call waits in the kernel
    struct fd_entry *entry;
    uint32_t edge_counts[DIRECTIONS];
};
_Static_assert(sizeof(struct watch) <= sizeof((struct thread *)0)->wait, "struct watch exceeds thread.wait");

// For a seccomp filter that allows only the program's own syscall. Its signal mask is already installed.
static COLD long forward_original_call(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    long number = get_syscall_number(t);
    if (number == __NR_ppoll)
        args.values[3] = 0;
    else if (number == __NR_pselect6)
        args.values[5] = 0;
    else if (number == __NR_epoll_pwait || number == __NR_epoll_pwait2)
        args.values[4] = 0;
    long result = forward_syscall(t, CALL_BLOCKS, number, args.values);
    return result == SHIM_RESTART && signal_interrupts_syscall(t) ? -EINTR : result;
}

long pollset_forward(struct thread *t, int64_t timeout, long number, const long arg[6]) {
    long result = timeout ? forward_once_with_signals(t, CALL_BLOCKS, number, arg)
                          : forward_nonblocking_with_signals(t, number, arg);
    return !timeout && result == -EINTR ? SHIM_CONTINUE : result;
}

// None of these syscalls has such an error of its own, so it comes from an inherited seccomp filter.
static bool is_filter_error(long result) {
    return unlikely(result == -ENOSYS || result == -EPERM);
}

// With a non-NULL `entry`, the first argument is replaced by that file's current descriptor. The first
// blocking attempt does not pin it, so that closing it need not interrupt the call.
static long check_readiness(struct thread *t, const struct pollset_ops *ops, struct fd_entry *entry,
                            bool is_blocking) {
    long *fd_argument = &get_syscall_args(t)[0];
    long original_fd = *fd_argument;
    struct blocking_pin pin = {.thread = t};
    for (;;) {
        bool is_pinned = entry && (!is_blocking || pollset_has_waited(t));
        if (is_pinned)
            *fd_argument = fd_entry_pin_fd(entry, is_blocking ? &pin : NULL);
        long result = ops->check_readiness(t, is_blocking ? deadline_get_remaining(t) : 0);
        if (is_pinned)
            fd_entry_unpin_fd(entry, is_blocking ? &pin : NULL);
        *fd_argument = original_fd;
        if (result != SHIM_CONTINUE)
            return is_filter_error(result) ? forward_original_call(t) : result;
        if (is_blocking)
            t->resume = ops->resume; // for pollset_has_waited
    }
}

long pollset_check_now(struct thread *t, const struct pollset_ops *ops) {
    return check_readiness(t, ops, NULL, false);
}

static long wait_in_kernel(struct thread *t, const struct pollset_ops *ops, struct fd_entry *entry) {
    // A ready descriptor takes precedence over a signal, which stays pending if only the call's mask
    // unblocked it.
    long result;
    if (signal_may_be_pending(t) && ((result = check_readiness(t, ops, entry, false)) || signal_claim(t)))
        return result ? result : -EINTR;
    result = check_readiness(t, ops, entry, true);
    if (result >= 0)
        sync_pending_signals(t);
    // These calls are never restarted after a signal handler.
    if (result != SHIM_RESTART || !signal_interrupts_syscall(t))
        return result;
    result = check_readiness(t, ops, entry, false);
    return result ? result : -EINTR;
}

static void load_edge_counts(struct watch *watch) {
    for (enum direction direction = 0; direction < DIRECTIONS; direction++)
        watch->edge_counts[direction] = load_acquire(&watch->entry->source.edges[direction]);
}

// A single watch is stored in the thread, and more in a heap block.
static struct watch *get_watches(struct thread *t) {
    DEBUG_ASSERT(t->pollset_count <= POLLSET_MAX_FDS);
    return t->pollset_count == 1 ? (struct watch *)&t->wait : t->wait.array.items;
}

// An epoll wait keeps its file even if the descriptor is closed. poll and select look each descriptor up
// again.
static struct fd_entry *get_epoll_entry(struct thread *t, const struct pollset_ops *ops) {
    return ops->is_epoll ? get_watches(t)->entry : NULL;
}

static void remove_waiters(struct thread *t) {
    struct watch *watches = get_watches(t);
    for (uint32_t i = 0; i < t->pollset_count; i++)
        poller_remove_waiter(&watches[i].entry->source, &watches[i].waiter);
}

// Releases the entries of the first `count` watches, none of which is queued, and frees all watches.
static void release_watches(struct thread *t, const struct pollset_ops *ops, uint32_t count) {
    struct watch *watches = get_watches(t);
    for (uint32_t i = 0; i < count; i++) {
        if (ops->is_epoll && watches[i].waiter.g)
            fd_entry_wake_next_waiter(thread_get_m(t), watches[i].entry, DIRECTION_READ);
        fd_entry_release(thread_get_m(t), watches[i].entry);
    }
    if (t->pollset_count > 1)
        heap_free(watches, t->pollset_count * sizeof *watches);
}

static long finish_wait(struct thread *t, const struct pollset_ops *ops, long result) {
    release_watches(t, ops, t->pollset_count);
    sync_pending_signals(t);
    return result;
}

// For a call that has its watches. An epoll wait keeps its watch if it must migrate.
static long finish_in_kernel(struct thread *t, const struct pollset_ops *ops) {
    long result = wait_in_kernel(t, ops, get_epoll_entry(t, ops));
    if (unlikely(result == SHIM_RESTART) && ops->is_epoll) {
        get_watches(t)->waiter.g = NULL;
        return thread_migrate(t, ops->resume);
    }
    release_watches(t, ops, t->pollset_count);
    return result;
}

long pollset_wait_in_kernel(struct thread *t, const struct pollset_ops *ops) {
    int fd = (int)get_syscall_args(t)[0];
    if (handoff_must_leave_first_m(&t->g))
        return signal_may_be_pending(t) ? wait_in_kernel(t, ops, NULL) : SHIM_RESTART;
    struct fd_entry *entry =
        ops->is_epoll && !thread_has_unshared_fds(t) ? fd_table_find_or_create(fd) : NULL;
    if (!entry || !fd_entry_acquire(entry, fd))
        return wait_in_kernel(t, ops, NULL);
    t->pollset_count = 1;
    get_watches(t)->waiter.g = NULL;
    get_watches(t)->entry = entry;
    return finish_in_kernel(t, ops);
}

// Call after a check that found no descriptor ready.
static long add_waiters_and_park(struct thread *t, const struct pollset_ops *ops) {
    if (signal_interrupts_syscall(t))
        return finish_wait(t, ops, -EINTR);
    struct watch *watches = get_watches(t);
    t->resume = ops->resume;
    for (struct watch *watch = watches; watch < watches + t->pollset_count; watch++) {
        switch (poller_add_waiter(&watch->entry->source, &watch->waiter, watch->edge_counts)) {
        case POLLER_WAITER_ADDED:
            break;
        case POLLER_EVENT_ARRIVED:
            return SHIM_CONTINUE;
        case POLLER_CANNOT_REGISTER:
            if (internal_fd_restore_poller(thread_get_m(t)))
                return SHIM_CONTINUE;
            remove_waiters(t);
            return finish_in_kernel(t, ops);
        }
    }
    return thread_park(t, ops->resume);
}

// Without memory for watches there is none for another M either, so the thread must not block in the kernel.
static long park_without_watches(struct thread *t, const struct pollset_ops *ops) {
    if (signal_interrupts_syscall(t))
        return -EINTR;
    t->pollset_count = RETRYING_WITHOUT_WATCHES;
    return thread_park_until(t, ops->resume, clock_now() + FD_RETRY_INTERVAL_NS);
}

// Returns false if there is no memory, or if a descriptor has been closed since its watch was initialized.
static bool acquire_watches(struct thread *t, const struct pollset_ops *ops,
                            const struct pollset_interest *interests, const struct watch *initial_watches,
                            uint32_t count) {
    if (count > 1) {
        t->wait.array.items = heap_alloc(count * sizeof *initial_watches);
        if (!t->wait.array.items)
            return false;
    }
    t->pollset_count = (uint8_t)count;
    struct watch *watches = get_watches(t);
    for (uint32_t i = 0; i < count; i++) {
        watches[i] = initial_watches[i];
        if (!watches[i].entry || !fd_entry_acquire(watches[i].entry, interests[i].fd)) {
            release_watches(t, ops, i);
            return false;
        }
    }
    return true;
}

static bool are_all_pollable(struct thread *t, const struct pollset_interest *interests,
                             const struct watch *watches, int count) {
    for (int i = 0; i < count; i++) {
        struct fd_entry *entry = fd_classify(t, interests[i].fd);
        if (watches[i].entry && (!entry || !fd_is_pollable(t, entry, interests[i].fd)))
            return false;
        if (unlikely(entry && entry->kind == FD_KIND_SIGNALFD))
            signalfd_waiters_add(t);
    }
    return count >= 0;
}

static long check_and_wait(struct thread *t, const struct pollset_ops *ops) {
    struct pollset_interest interests[POLLSET_MAX_FDS];
    struct watch watches[POLLSET_MAX_FDS];
    int count = ops->list_interests(t, interests);
    for (int i = 0; i < count; i++) {
        watches[i] = (struct watch){
            .waiter = {.g = &t->g,
                       .is_exclusive = ops->is_epoll,
                       .directions = (uint8_t)interests[i].directions},
            .entry = fd_table_find_or_create(interests[i].fd),
        };
        if (watches[i].entry)
            load_edge_counts(&watches[i]);
    }
    // The check is redundant if a read of the only descriptor has just failed with EAGAIN.
    bool is_drained = count == 1 && watches[0].entry && interests[0].directions == 1U << DIRECTION_READ &&
                      !ops->is_epoll && !watches[0].entry->is_internal && !signal_may_be_pending(t) &&
                      !load_relaxed(&fd_table_needs_verification) &&
                      fd_entry_is_drained(watches[0].entry, watches[0].edge_counts[DIRECTION_READ]);
    long result = is_drained ? 0 : pollset_check_now(t, ops);
    if (result)
        return result;
    if (!are_all_pollable(t, interests, watches, count))
        return pollset_wait_in_kernel(t, ops);
    return acquire_watches(t, ops, interests, watches, (uint32_t)count) ? add_waiters_and_park(t, ops)
                                                                        : park_without_watches(t, ops);
}

long pollset_resume(struct thread *t, const struct pollset_ops *ops) {
    bool has_timed_out = deadline_has_passed(t);
    if (unlikely(t->pollset_count == RETRYING_WITHOUT_WATCHES))
        return has_timed_out ? pollset_check_now(t, ops) : check_and_wait(t, ops);
    struct watch *watches = get_watches(t);
    if (unlikely(ops->is_epoll && !watches->waiter.g))
        return finish_in_kernel(t, ops);
    remove_waiters(t);
    bool has_replaced_fd = false;
    for (uint32_t i = 0; i < t->pollset_count; i++) {
        load_edge_counts(&watches[i]);
        has_replaced_fd |= watches[i].entry->is_detached;
    }
    long result = check_readiness(t, ops, get_epoll_entry(t, ops), false);
    if (result || has_timed_out)
        return finish_wait(t, ops, result);
    if (likely(!has_replaced_fd) || ops->is_epoll)
        return add_waiters_and_park(t, ops);
    release_watches(t, ops, t->pollset_count);
    return check_and_wait(t, ops);
}

long pollset_begin(struct thread *t, const struct pollset_ops *ops, int64_t timeout) {
    long result;
    if (unlikely(m_uses_syscall_proxy(thread_get_m(t))))
        return forward_original_call(t);
    if (timeout != NO_DEADLINE)
        deadline_start_timeout(t, timeout);
    if (!timeout)
        return pollset_check_now(t, ops);
    if (t->g.locked_m)
        return pollset_wait_in_kernel(t, ops);
    if (ops->try_without_poller && ops->try_without_poller(t, &result))
        return result;
    return check_and_wait(t, ops);
}

long pollset_complete(struct thread *t, long result, long timeout_address, long unit_ns) {
    if (is_syscall_in_progress(result))
        return result;
    if (timeout_address && t->deadline != NO_DEADLINE) {
        struct timespec remaining = time_to_spec(deadline_get_remaining(t));
        remaining.tv_nsec /= unit_ns;
        user_write(timeout_address, &remaining); // the kernel ignores a fault here too
    }
    signal_restore_mask(t);
    return result;
}

#include "syscall_shims/io/epoll.h"

#include <sys/epoll.h>

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/classify.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/io/pollset.h"
#include "syscall_shims/signals/mask.h"

// A blocking epoll_wait that takes less time is assumed not to have slept.
#define MAX_READY_WAIT_NS (5 * MICROSECOND)
enum { LOOP_SHARD_COUNT = 64, MAX_BUSY_LOOPS_PER_P = 4, BUSY_LOOP_WAIT_COUNT = UINT8_MAX };

// Counts the event loops that wait in the kernel, of which there are few per P. An instance keeps
// using the shard in its `loop_shard`, so that loops write to different cache lines.
static PER_PROCESS struct { _Atomic uint32_t count CACHE_ALIGNED; } loop_shards[LOOP_SHARD_COUNT];

static long check_readiness(struct thread *t, int64_t timeout) {
    const long *arg = get_syscall_args(t);
    struct timespec spec;
    if (!timeout)
        return pollset_forward(t, 0, __NR_epoll_wait, (const long[6]){arg[0], arg[1], arg[2]});
    return pollset_forward(
        t, timeout, __NR_epoll_pwait2,
        (const long[6]){arg[0], arg[1], arg[2], pollset_make_timeout_argument(timeout, &spec)});
}

static int list_interests(struct thread *t, struct pollset_interest interests[POLLSET_MAX_FDS]) {
    interests[0] = (struct pollset_interest){(int)get_syscall_args(t)[0], 1U << DIRECTION_READ};
    return 1;
}

// Returns the counter that it has incremented, or NULL if all shards are full.
static _Atomic uint32_t *acquire_loop_shard(struct fd_entry *entry, uint32_t max_count_per_p) {
    uint32_t p_count = runtime_get_p_count();
    uint32_t shard_count = MIN(p_count, LOOP_SHARD_COUNT);
    for (uint32_t i = 0; i < shard_count; i++) {
        uint32_t index = (entry->loop_shard + i) % shard_count;
        uint32_t count = load_relaxed(&loop_shards[index].count);
        if (count < max_count_per_p * p_count / shard_count &&
            compare_swap(&loop_shards[index].count, &count, count + 1)) {
            entry->loop_shard = (uint8_t)index;
            return &loop_shards[index].count;
        }
    }
    return NULL;
}

static bool try_as_event_loop(struct thread *t, long *result);
static long resume_epoll_wait(struct thread *t);
static const struct pollset_ops epoll_ops = {.check_readiness = check_readiness,
                                             .list_interests = list_interests,
                                             .try_without_poller = try_as_event_loop,
                                             .resume = resume_epoll_wait,
                                             .is_epoll = true};

// With no other G to run, an event loop is fastest if it waits in the kernel. One that has recently written
// to a pipe or an eventfd parks instead, so that the loop which it notified can use its P. One with long
// turns has no P to share.
static bool try_as_event_loop(struct thread *t, long *result) {
    bool has_notified = t->notifier_wait_count;
    if (has_notified)
        t->notifier_wait_count--;
    bool has_long_turns = t->g.switch_flags & SWITCH_LONG_TURNS;
    if (!has_long_turns && (has_notified || sched_has_waiting_work(thread_get_m(t))))
        return false;
    struct fd_entry *entry = fd_table_find_or_create((int)get_syscall_args(t)[0]);
    if (!entry)
        return false;
    if (entry->loop_wait_count < BUSY_LOOP_WAIT_COUNT)
        entry->loop_wait_count++;
    if (entry->was_ready) { // then events are likely, and a zero timeout needs no hand-off
        *result = pollset_check_now(t, &epoll_ops);
        if (*result)
            return true;
    }
    // Threads that have rarely waited may be idle for long, and so get few Ms.
    bool is_busy = has_long_turns || entry->loop_wait_count == BUSY_LOOP_WAIT_COUNT;
    _Atomic uint32_t *loop_count = acquire_loop_shard(entry, is_busy ? MAX_BUSY_LOOPS_PER_P : 1);
    if (!loop_count)
        return false;
    int64_t start_time = clock_now();
    *result = pollset_wait_in_kernel(t, &epoll_ops);
    entry->was_ready = *result > 0 && clock_now() - start_time < MAX_READY_WAIT_NS;
    --*loop_count;
    return true;
}

static long resume_epoll_wait(struct thread *t) {
    return pollset_complete(t, pollset_resume(t, &epoll_ops), 0, 1);
}

long shim_epoll_wait(struct thread *t) {
    const long *arg = get_syscall_args(t);
    bool has_timespec = get_syscall_number(t) == __NR_epoll_pwait2;
    int64_t timeout = has_timespec ? NO_DEADLINE : pollset_convert_timeout_ms(arg[3]);
    long error = has_timespec && arg[3] ? user_read_timespec(arg[3], &timeout) : 0;
    if (!error && get_syscall_number(t) != __NR_epoll_wait)
        error = signal_set_temporary_mask_from_user(t, arg[4], arg[5]);
    return error ? error : pollset_complete(t, pollset_begin(t, &epoll_ops, timeout), 0, 1);
}

// An instance that is nested in the poller counts against the kernel's limits on wake-up paths and nesting
// depth.
static COLD long retry_without_nesting(struct thread *t, long result) {
    struct fd_entry *entry = fd_table_find((int)get_syscall_args(t)[0]);
    if (entry && entry->kind == FD_KIND_EPOLL && entry->source.registered) {
        fd_entry_exclude_from_poller(thread_get_m(t), entry);
        result = forward_may_block(t);
    }
    if (result != -ELOOP)
        return result;
    for (int fd = -1; (fd = fd_table_get_next_fd((unsigned)fd + 1)) >= 0;) {
        entry = fd_table_find(fd);
        if (entry && entry->kind == FD_KIND_EPOLL && entry->source.registered)
            fd_entry_exclude_from_poller(thread_get_m(t), entry);
    }
    return forward_may_block(t);
}

static void check_new_member(struct thread *t) {
    const long *arg = get_syscall_args(t);
    uint32_t events = 0;
    user_load32((const uint32_t *)arg[3], &events);
    if (likely(fd_is_pollable_epoll_member(t, (int)arg[2], events)))
        return;
    struct fd_entry *entry = fd_classify(t, (int)arg[0]);
    if (entry) {
        fd_set_kernel_only(entry, (int)arg[0]);
        fd_entry_exclude_from_poller(thread_get_m(t), entry);
    }
}

long shim_epoll_ctl(struct thread *t) {
    long result = forward_may_block(t);
    if (thread_has_unshared_fds(t))
        return result;
    if (unlikely(result == -EINVAL || result == -ELOOP))
        result = retry_without_nesting(t, result);
    if (!result && (int)get_syscall_args(t)[1] == EPOLL_CTL_ADD)
        check_new_member(t);
    return result;
}

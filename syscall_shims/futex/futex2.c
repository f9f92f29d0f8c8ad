#include "syscall_shims/futex/futex2.h"

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/futex/futex.h"
#include "syscall_shims/futex/vfork_futex.h"
#include "syscall_shims/signals/pending.h"

// The interval at which a futex_waitv that blocks in the kernel checks its waiters in goro's queues.
#define MIXED_WAIT_INTERVAL MILLISECOND

static long parse_futex(uint64_t address, uint64_t flags, uint64_t value, struct futex *futex) {
    *futex = (struct futex){(uint32_t *)address, flags & FUTEX_PRIVATE_FLAG};
    bool is_valid = (flags & ~(uint64_t)FUTEX_PRIVATE_FLAG) == FUTEX_32 && value <= UINT32_MAX;
    return is_valid && !futex_is_misaligned(*futex) ? 0 : -EINVAL;
}

static long read_entry(struct thread *t, uint32_t index, struct futex *futex, uint32_t *value) {
    struct futex_waitv entry;
    if (!user_read(&entry, (const struct futex_waitv *)get_syscall_args(t)[0] + index))
        return -EFAULT;
    *value = (uint32_t)entry.val;
    return entry.__reserved ? -EINVAL : parse_futex(entry.uaddr, entry.flags, entry.val, futex);
}

static long read_deadline(struct thread *t, long address, clockid_t clock) {
    int64_t time = NO_DEADLINE;
    if (address && clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME)
        return -EINVAL;
    long error = address ? user_read_timespec(address, &time) : 0;
    deadline_set(t, clock, time);
    return error;
}

// A waiter whose `g` is NULL is a placeholder for a futex that the kernel queues.
static bool is_any_waiter_woken(const struct thread *t) {
    const struct waiter *waiters = t->wait.array.items;
    for (uint32_t i = 0; i < t->wait.array.count; i++)
        if (waiters[i].g && !waiters[i].queued)
            return true;
    return false;
}

static long end_wait(struct thread *t, long result) {
    struct waiter *waiters = t->wait.array.items;
    for (uint32_t i = 0; i < t->wait.array.count; i++)
        if (waiters[i].g && !waitq_cancel(&waiters[i]))
            result = i;
    heap_free(waiters, (uint32_t)get_syscall_args(t)[1] * sizeof *waiters);
    return result;
}

// Returns the index of a futex whose word no longer has the expected value, or -1.
static long find_changed_futex(struct thread *t) {
    for (uint32_t i = 0; i < t->wait.array.count; i++) {
        struct futex futex;
        uint32_t expected, value;
        if (!read_entry(t, i, &futex, &expected) && user_load32(futex.word, &value) && value != expected)
            return i;
    }
    return -1;
}

static long resume_wait(struct thread *t) {
    if (is_any_waiter_woken(t) || deadline_has_passed(t))
        return end_wait(t, -ETIMEDOUT);
    if (signal_interrupts_syscall(t))
        return end_wait(t, SHIM_RESTARTABLE);
    bool uses_kernel = kernel_mode_is_active();
    long index = uses_kernel || vfork_futex_may_have_lost_wakeup() ? find_changed_futex(t) : -1;
    if (index >= 0)
        return end_wait(t, index);
    return uses_kernel ? end_wait(t, SHIM_RESTART) : thread_park(t, resume_wait);
}

static long wait_in_both_queues(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    long result = -ETIMEDOUT;
    while (result == -ETIMEDOUT && !is_any_waiter_woken(t) && !deadline_has_passed(t)) {
        const struct timespec interval_end = time_to_spec(clock_now() + MIXED_WAIT_INTERVAL);
        args.values[3] = (long)&interval_end;
        args.values[4] = CLOCK_MONOTONIC;
        result = forward_syscall(t, CALL_BLOCKS, __NR_futex_waitv, args.values);
    }
    return end_wait(t, result);
}

long shim_futex_waitv(struct thread *t) {
    const long *arg = get_syscall_args(t);
    uint32_t count = (uint32_t)arg[1];
    if ((uint32_t)arg[2] || !arg[0] || !count || count > FUTEX_WAITV_MAX)
        return -EINVAL;
    struct futex futexes[FUTEX_WAITV_MAX];
    uint32_t values[FUTEX_WAITV_MAX];
    uint32_t kernel_futex_count = 0;
    long error = read_deadline(t, arg[3], (clockid_t)arg[4]);
    for (uint32_t i = 0; i < count && !error; i++) {
        error = read_entry(t, i, &futexes[i], &values[i]);
        kernel_futex_count += !error && futex_uses_kernel_queue(futexes[i]);
    }
    if (!error && kernel_mode_is_active() && !kernel_mode_lock_thread(t))
        return SHIM_RESTART;
    if (error || kernel_futex_count == count)
        return error ? error : forward_blocking(t);

    struct waiter *waiters = t->wait.array.items = heap_alloc(count * sizeof *waiters);
    if (!waiters)
        return -ENOMEM;
    for (uint32_t i = 0; i < count; i++) {
        t->wait.array.count = i + 1;
        waiters[i].g = NULL;
        if (!futex_is_in_shared_memory(futexes[i]))
            error = futex_enqueue(t, &waiters[i], futexes[i], values[i], FUTEX_BITSET_MATCH_ANY);
        if (error)
            return end_wait(t, error);
    }
    return kernel_futex_count ? wait_in_both_queues(t) : resume_wait(t);
}

static bool is_syscall_missing(struct thread *t) {
    return sys_call(get_syscall_number(t), 0, 0, -1, -1, 0, 0) == -ENOSYS;
}

long shim_futex2_wake(struct thread *t) {
    const long *arg = get_syscall_args(t);
    struct futex futex;
    long error = parse_futex((uint64_t)arg[0], (uint32_t)arg[3], (uint64_t)arg[1], &futex);
    if (is_syscall_missing(t))
        return -ENOSYS;
    return error || !(int)arg[2] ? error : futex_wake(thread_get_m(t), futex, (int)arg[2], (uint32_t)arg[1]);
}

long shim_futex2_wait(struct thread *t) {
    const long *arg = get_syscall_args(t);
    struct futex futex;
    long error = parse_futex((uint64_t)arg[0], (uint32_t)arg[3], (uint64_t)(arg[1] | arg[2]), &futex);
    if (is_syscall_missing(t))
        return -ENOSYS;
    if (!error)
        error = read_deadline(t, arg[4], (clockid_t)arg[5]);
    return error ? error : futex_wait(t, futex, (uint32_t)arg[1], (uint32_t)arg[2]);
}

long shim_futex2_requeue(struct thread *t) {
    const long *arg = get_syscall_args(t);
    struct futex futexes[2];
    uint32_t values[2];
    if (is_syscall_missing(t))
        return -ENOSYS;
    long error = (uint32_t)arg[1] || !arg[0] ? -EINVAL : read_entry(t, 0, &futexes[0], &values[0]);
    if (!error)
        error = read_entry(t, 1, &futexes[1], &values[1]);
    return error ? error : futex_requeue(t, futexes[0], futexes[1], (int)arg[2], (int)arg[3], &values[0]);
}

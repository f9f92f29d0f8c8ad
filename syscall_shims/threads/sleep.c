#include "syscall_shims/threads/sleep.h"

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/threads/cpu_clock.h"

static long get_remainder_address(struct thread *t) {
    const long *arg = get_syscall_args(t);
    if (get_syscall_number(t) == __NR_nanosleep)
        return arg[1];
    return arg[1] & TIMER_ABSTIME ? 0 : arg[3];
}

static long resume_sleep(struct thread *t) {
    int64_t remaining_ns = deadline_get_remaining(t);
    if (!remaining_ns) {
        sync_pending_signals(t);
        return 0;
    }
    if (!signal_interrupts_syscall(t))
        return thread_park(t, resume_sleep);
    long remainder = get_remainder_address(t);
    const struct timespec spec = time_to_spec(remaining_ns);
    return remainder && !user_write(remainder, &spec) ? -EFAULT : -EINTR;
}

// Sleeps in the kernel, with the request in the argument `request_index` and the remainder in the next one.
// After an interruption that the program must not see, a relative sleep continues with the remaining time.
static long sleep_in_kernel(struct thread *t, struct syscall_args args, size_t request_index,
                            bool is_absolute) {
    struct timespec remaining;
    if (is_absolute || !user_read(&remaining, args.values[request_index]))
        return forward_syscall(t, CALL_BLOCKS, get_syscall_number(t), args.values);
    args.values[request_index] = args.values[request_index + 1] = (long)&remaining;
    long result;
    for (enum call_flags flags = CALL_BLOCKS;
         !forward_syscall_once(t, flags, get_syscall_number(t), args.values, &result);)
        flags = CALL_BLOCKS | CALL_IN_PROGRESS;
    sync_pending_signals(t);
    long remainder = get_remainder_address(t);
    return result == -EINTR && remainder && !user_write(remainder, &remaining) ? -EFAULT : result;
}

static long start_sleep(struct thread *t, clockid_t clock, bool is_absolute, long address) {
    if (unlikely(m_uses_syscall_proxy(thread_get_m(t)))) // its seccomp filter may forbid futex
        return sleep_in_kernel(t, copy_syscall_args(t), get_syscall_number(t) == __NR_nanosleep ? 0 : 2,
                               is_absolute);
    int64_t time;
    long error = user_read_timespec(address, &time);
    if (error)
        return error;
    // Setting a clock does not change a relative sleep.
    if (!is_absolute && clock != CLOCK_BOOTTIME)
        clock = CLOCK_MONOTONIC;
    deadline_set(t, clock, is_absolute ? time : time_add(clock_read(clock), time));
    return signal_interrupts_syscall(t) ? resume_sleep(t) : thread_park(t, resume_sleep);
}

long shim_nanosleep(struct thread *t) {
    return start_sleep(t, CLOCK_MONOTONIC, false, get_syscall_args(t)[0]);
}

long shim_clock_nanosleep(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    clockid_t clock = (clockid_t)args.values[0];
    bool is_absolute = args.values[1] & TIMER_ABSTIME;
    if (clock == CLOCK_MONOTONIC || clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME || clock == CLOCK_TAI)
        return start_sleep(t, clock, is_absolute, args.values[2]);
    if (clock == CLOCK_THREAD_CPUTIME_ID || !cpu_clock_get_tid(t, clock))
        return sleep_in_kernel(t, args, 2, is_absolute);
    if (cpu_clock_get_tid(t, clock) == t->tid)
        return -EINVAL;

    int64_t offset_ns;
    int64_t time;
    long error = cpu_clock_lock_thread(t, &clock, &offset_ns);
    if (!error)
        error = user_read_timespec(args.values[2], &time);
    if (error)
        return error;
    const struct timespec spec = time_to_spec(is_absolute ? MAX(time - offset_ns, 0) : time);
    args.values[0] = clock;
    args.values[2] = (long)&spec;
    return sleep_in_kernel(t, args, 2, is_absolute);
}

void sleep_recompute_deadlines(struct m *self) {
    struct g_list ready = {0};
    for (struct thread *t = NULL; (t = thread_get_next(t));)
        if (t->deadline != NO_DEADLINE && t->deadline_clock != CLOCK_MONOTONIC)
            g_unpark_into(&t->g, &ready);
    sched_wake_list(self, &ready);
}

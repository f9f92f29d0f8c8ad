#include "syscall_shims/threads/cpu_clock.h"

#include <sys/resource.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/threads/attached_state.h"

// A CPU clock id is `~tid << CLOCK_TYPE_BITS | type`.
enum { CLOCK_TYPE_BITS = 3, CLOCK_TYPE_PER_THREAD = 4, CLOCK_TYPE_SCHED = 2, CLOCK_TYPE_FD = 3 };

int cpu_clock_get_tid(const struct thread *t, clockid_t clock) {
    if (clock == CLOCK_THREAD_CPUTIME_ID)
        return t->tid;
    if (clock >= 0 || !(clock & CLOCK_TYPE_PER_THREAD) || (clock & CLOCK_TYPE_FD) == CLOCK_TYPE_FD)
        return 0;
    int tid = ~(clock >> CLOCK_TYPE_BITS);
    if (!tid)
        return t->tid;
    return tid_is_virtual(tid) || tid == process_id ? tid : 0;
}

long cpu_clock_lock_thread(struct thread *t, clockid_t *clock, int64_t *offset_ns) {
    struct thread *target = thread_lock_by_tid(cpu_clock_get_tid(t, *clock));
    if (!target)
        return -EINVAL;
    const struct m *locked_m = g_lock_to_m(thread_get_m(t), &target->g, LOCK_OBSERVED);
    if (locked_m) {
        *offset_ns =
            g_read_cpu_time(thread_get_m(t), &target->g) - clock_read_thread_cpu(m_get_tid(locked_m));
        unsigned type = *clock < 0 ? (unsigned)*clock % (1U << CLOCK_TYPE_BITS)
                                   : CLOCK_TYPE_PER_THREAD | CLOCK_TYPE_SCHED;
        *clock = (clockid_t)(~(unsigned)m_get_tid(locked_m) << CLOCK_TYPE_BITS | type);
    }
    lock_release(&target->lock);
    return locked_m ? 0 : -EAGAIN;
}

long shim_clock_gettime(struct thread *t) {
    const long *arg = get_syscall_args(t);
    int tid = cpu_clock_get_tid(t, (clockid_t)arg[0]);
    if (!tid)
        return forward_nonblocking(t);
    struct thread *target = thread_lock_by_tid(tid);
    if (!target)
        return -EINVAL;
    const struct timespec time = time_to_spec(g_read_cpu_time(thread_get_m(t), &target->g));
    lock_release(&target->lock);
    return user_write(arg[1], &time) ? 0 : -EFAULT;
}

long shim_clock_getres(struct thread *t) {
    const long *arg = get_syscall_args(t);
    int tid = cpu_clock_get_tid(t, (clockid_t)arg[0]);
    if (!tid || (clockid_t)arg[0] >= 0)
        return forward_nonblocking(t);
    // Setting the upper bits encodes tid 0, which selects the calling kernel thread.
    return thread_exists(tid) ? SYS(clock_getres, arg[0] | -(1 << CLOCK_TYPE_BITS), arg[1]) : -EINVAL;
}

static struct timeval convert_to_timeval(int64_t nanoseconds) {
    return (struct timeval){nanoseconds / SECOND, nanoseconds % SECOND / MICROSECOND};
}

// A thread's CPU time is not split by mode. As in the kernel, ru_maxrss is the process's.
long shim_getrusage(struct thread *t) {
    const long *arg = get_syscall_args(t);
    if ((int)arg[0] != RUSAGE_THREAD)
        return forward_nonblocking(t);
    struct rusage usage = {0};
    long counters[USAGE_COUNTER_COUNT];
    SYS(getrusage, RUSAGE_THREAD, &usage);
    attached_state_read_usage(t, t, counters);
    usage.ru_minflt = counters[USAGE_MINOR_FAULTS];
    usage.ru_majflt = counters[USAGE_MAJOR_FAULTS];
    usage.ru_inblock = counters[USAGE_INPUT_BLOCKS];
    usage.ru_oublock = counters[USAGE_OUTPUT_BLOCKS];
    usage.ru_nvcsw = counters[USAGE_VOLUNTARY_SWITCHES];
    usage.ru_nivcsw = counters[USAGE_INVOLUNTARY_SWITCHES];
    usage.ru_utime = convert_to_timeval(g_read_cpu_time(thread_get_m(t), &t->g));
    usage.ru_stime = (struct timeval){0};
    return user_write(arg[1], &usage) ? 0 : -EFAULT;
}

#include "syscall_shims/core/deadline.h"

#include "syscall_shims/core/user_memory.h"

long thread_park_until(struct thread *t, syscall_handler *resume, int64_t max_time) {
    t->resume = resume;
    int64_t deadline =
        t->deadline == NO_DEADLINE ? NO_DEADLINE : clock_to_monotonic(t->deadline_clock, t->deadline);
    return g_park(&t->g, MIN(deadline, max_time)) ? SHIM_SWITCHED : SHIM_CONTINUE;
}

COLD long thread_migrate(struct thread *t, syscall_handler *resume) {
    t->resume = resume;
    uint32_t work = g_take_scheduler_work(&t->g);
    return work && sched_handle_pending_work(&t->g, work) ? SHIM_SWITCHED : SHIM_CONTINUE;
}

void deadline_set(struct thread *t, clockid_t clock, int64_t time) {
    t->deadline_clock = (unsigned)clock % 16;
    t->deadline = time;
}

void deadline_set_timeout(struct thread *t, int64_t duration) {
    deadline_set(t, CLOCK_MONOTONIC, time_add(clock_now(), duration));
}

void deadline_start_timeout(struct thread *t, int64_t duration) {
    if (t->deadline == NO_DEADLINE)
        deadline_set_timeout(t, duration);
}

int64_t deadline_get_remaining(const struct thread *t) {
    if (t->deadline == NO_DEADLINE)
        return NO_DEADLINE;
    int64_t remaining_ns = t->deadline - clock_read(t->deadline_clock);
    return MAX(remaining_ns, 0);
}

bool deadline_has_passed(const struct thread *t) {
    return !deadline_get_remaining(t);
}

long user_read_timespec(long address, int64_t *time) {
    struct timespec spec;
    if (!user_read(&spec, address))
        return -EFAULT;
    if (spec.tv_sec < 0 || (unsigned long)spec.tv_nsec >= SECOND)
        return -EINVAL;
    *time = time_from_spec(spec);
    return 0;
}

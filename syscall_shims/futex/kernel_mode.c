#include "syscall_shims/futex/kernel_mode.h"

#include "syscall_shims/core/scheduling_state.h"
#include "syscall_shims/futex/waiter_scan.h"

// A waiter that has not moved by then moves later, and compares its futex word again when it does.
#define MOVE_TIMEOUT (200 * MILLISECOND)

PER_PROCESS struct kernel_mode kernel_mode;

// A wake-up that does not change the futex word would be lost while its waiter is in neither queue.
static void wait_for_waiters_to_move(struct thread *t) {
    enum { POLL_INTERVAL_MS = 1 };
    int64_t deadline = clock_now() + MOVE_TIMEOUT;
    handoff_enter(&t->g, true, get_syscall_number(t));
    for (bool is_moving = true; is_moving && clock_now() < deadline;) {
        is_moving = futex_has_waiter_outside_kernel();
        SYS(poll, NULL, 0, POLL_INTERVAL_MS);
    }
    handoff_exit(&t->g);
}

COLD void kernel_mode_enter(struct thread *t, enum kernel_mode_reason reason) {
    if (kernel_mode.are_waiters_moved)
        return;
    enum kernel_mode_reason none = KERNEL_MODE_NONE;
    if (compare_swap(&kernel_mode.reason, &none, reason))
        kernel_mode.entry_time = clock_now();
    kernel_mode.kernel_user_count++;
    kernel_mode.is_active = true;
    if (futex_unpark_waiters(thread_get_m(t), ALL_WAITERS))
        wait_for_waiters_to_move(t);
    kernel_mode.are_waiters_moved = true;
}

int kernel_mode_get_priority(int kernel_tid) {
    enum { DEADLINE_PRIORITY = 100 };
    const struct scheduling_attributes attributes = scheduling_state_read_attributes(kernel_tid);
    return attributes.policy == SCHED_DEADLINE ? DEADLINE_PRIORITY : attributes.priority;
}

void kernel_mode_check_priority(struct thread *t, int kernel_tid) {
    if (kernel_mode.has_priorities ||
        kernel_mode_get_priority(kernel_tid) == kernel_mode_get_priority(runtime_get_group_tid(0)))
        return;
    kernel_mode.has_priorities = true;
    kernel_mode_enter(t, KERNEL_MODE_REALTIME_PRIORITY);
}

bool kernel_mode_lock_thread(struct thread *t) {
    DEBUG_ASSERT(kernel_mode_is_active());
    if (!(g_get_lock_reasons(&t->g) & LOCK_KERNEL_MODE) &&
        !g_lock_to_m(thread_get_m(t), &t->g, LOCK_KERNEL_MODE))
        return true;
    return thread_is_on_locked_m(t);
}

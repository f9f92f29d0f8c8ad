#include "runtime/kthread/m_sleep.h"

#include <linux/futex.h>
#include <sys/prctl.h>

#include "runtime/kthread/ipi.h"

static bool announce_sleep(struct m *self, enum wakeup_state state) {
    uint32_t expected = WAKEUP_AWAKE;
    bool will_sleep =
        !load_relaxed(&self->sleep.wakeup_futex) && compare_swap(&self->sleep.wakeup_futex, &expected, state);
    self->sleep.voluntary_switch_count += will_sleep;
    return will_sleep;
}

int64_t m_sleep(struct m *self, int64_t deadline) {
    long result = -1;
    if (announce_sleep(self, WAKEUP_IN_FUTEX)) {
        const struct timespec end = time_to_spec(MAX(deadline - self->sleep.timer_slack_ns, 0));
        result = SYS(futex, &self->sleep.wakeup_futex, FUTEX_WAIT_BITSET_PRIVATE, WAKEUP_IN_FUTEX,
                     deadline == NO_DEADLINE ? NULL : &end, NULL, FUTEX_BITSET_MATCH_ANY);
    }
    self->sleep.wakeup_futex = WAKEUP_AWAKE;
    return result ? 0 : clock_now() - load_relaxed(&self->sleep.woken_at);
}

// epoll's slack is the larger of the thread's and up to 0.5% of the timeout. A zero timeout has none.
static struct timespec get_epoll_timeout(const struct m *self, int64_t deadline) {
    int64_t remaining_ns = deadline - clock_now();
    int64_t slack_ns = MAX((int64_t)self->sleep.timer_slack_ns, remaining_ns / 1000);
    if (remaining_ns > 50 * MILLISECOND)
        slack_ns = remaining_ns / 128;
    return time_to_spec(remaining_ns <= 0 ? 0 : MAX(remaining_ns - slack_ns, 1));
}

long m_sleep_in_epoll(struct m *self, int64_t deadline, int epoll_fd, struct epoll_event *events,
                      int max_count) {
    long count = 0;
    if (announce_sleep(self, WAKEUP_IN_EPOLL)) {
        bool has_timeout = deadline != NO_DEADLINE;
        const struct timespec timeout =
            has_timeout ? get_epoll_timeout(self, deadline) : (struct timespec){0};
        const long arg[6] = {epoll_fd, (long)events, max_count, has_timeout ? (long)&timeout : 0};
        count = sys_interruptible(&self->sleep.wakeup_futex, WAKEUP_WOKEN, __NR_epoll_pwait2, arg);
    }
    self->sleep.wakeup_futex = WAKEUP_AWAKE;
    return count;
}

NOINLINE void m_wake(struct m *m) {
    uint32_t state = atomic_exchange(&m->sleep.wakeup_futex, WAKEUP_WOKEN);
    if (state == WAKEUP_IN_FUTEX) {
        store_relaxed(&m->sleep.woken_at, clock_now());
        SYS(futex, &m->sleep.wakeup_futex, FUTEX_WAKE_PRIVATE, 1);
    } else if (state == WAKEUP_IN_EPOLL) {
        ipi_send(m);
    }
}

// A real-time thread has no slack, and the kernel ignores the call.
COLD void m_set_timer_slack_slow_path(struct m *self, uint32_t slack_ns) {
    if (slack_ns)
        SYS(prctl, PR_SET_TIMERSLACK, slack_ns);
    self->sleep.timer_slack_ns = slack_ns;
}

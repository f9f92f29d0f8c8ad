#include "syscall_shims/forward/call_alarm.h"

static PER_PROCESS_WRITTEN _Atomic uint32_t armed_count;

void call_alarm_arm(const struct thread *t, int64_t time) {
    if (likely(time == NO_DEADLINE))
        return;
    m_get_shim_state(thread_get_m(t))->alarm_time = time;
    armed_count++;
    sysmon_report_signal();
}

void call_alarm_disarm(const struct thread *t, int64_t time) {
    if (likely(time == NO_DEADLINE))
        return;
    m_get_shim_state(thread_get_m(t))->alarm_time = 0;
    armed_count--;
}

// An interrupt that comes too late is harmless, since the thread finds no signal pending.
int64_t call_alarm_poll(struct m *sysmon) {
    int64_t next_time = NO_DEADLINE;
    for (const struct m *m = m_get_next(NULL); m && armed_count; m = m_get_next(m)) {
        int64_t time = m_get_shim_state(m)->alarm_time;
        struct g *g = m_get_g(m);
        if (time > clock_now())
            next_time = MIN(next_time, time);
        else if (time && g && compare_swap(&m_get_shim_state(m)->alarm_time, &time, 0))
            g_interrupt(sysmon, g, PENDING_SIGNAL);
    }
    return next_time;
}

#include "runtime/sysmon/sysmon.h"

#include <errno.h>
#include <sys/prctl.h>

#include "runtime/kthread/cpu_pin.h"
#include "runtime/kthread/ipi.h"
#include "runtime/kthread/m_sleep.h"
#include "runtime/sched/sysmon_alarm.h"
#include "runtime/sysmon/cpu_count.h"
#include "runtime/sysmon/event_sources.h"
#include "runtime/sysmon/reclaim.h"
#include "runtime/sysmon/rotation.h"

#define RECLAIM_INTERVAL_NS SECOND

static PER_PROCESS struct {
    struct m *starter, *sysmon;
    uint32_t quota_cpu_count;
    bool allows_optional_syscalls;
    struct runtime_error error;
    _Atomic bool is_done;
} startup;

// sysmon shares a CPU with a busy M. A short time slice (Linux 6.12) lets it preempt that M at once.
static void request_low_latency(struct m *self) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    m_set_timer_slack(self, MICROSECOND);
    if (!startup.allows_optional_syscalls || SYS(sched_getattr, 0, &attributes, sizeof attributes, 0))
        return;
    attributes.runtime = 100 * MICROSECOND;
    SYS(sched_setattr, 0, &attributes, 0);
}

// Returns the time of the next scan, or NO_DEADLINE.
static int64_t scan_all(struct scan *scan, int64_t *reclaim_at) {
    sysmon_alarm_begin_scan();
    scan->now = clock_now();
    scan->interval_ns = policy_get_scan_interval_ns(scan->interval_ns, false);
    scan->next_scan_at = NO_DEADLINE;
    scan->has_found_stall = scan->has_running_p = false;
    store_relaxed(&clock_coarse_ms, (uint32_t)(scan->now / MILLISECOND));
    for (uint32_t i = 0; i < group_table.group_count; i++)
        scan_group(scan, group_table.groups[i]);
    rotation_scan_blocked_ms(scan);
    if (scan->has_found_stall) {
        scan->interval_ns = policy_get_scan_interval_ns(scan->interval_ns, true);
        scan_repeat_by(scan, scan->now + scan->interval_ns);
    }
    if (cpu_pin_release_unused(scan->has_running_p))
        scan_repeat_by(scan, scan->now + 2 * SCAN_INTERVAL_NS);
    if (scan->now >= *reclaim_at) {
        *reclaim_at = scan->now + RECLAIM_INTERVAL_NS;
        sysmon_alarm_set_reclaim_time(*reclaim_at);
        reclaim_resources(scan->sysmon);
    }
    if (sysmon_alarm_is_reclaim_requested() || scan->has_running_p)
        scan_repeat_by(scan, *reclaim_at);
    return scan->next_scan_at;
}

static void run_loop(struct m *self) {
    struct scan scan = {.sysmon = self, .interval_ns = SCAN_INTERVAL_NS};
    int64_t reclaim_at = clock_now() + RECLAIM_INTERVAL_NS;
    int64_t signal_check_at = sysmon_get_startup_end(clock_now());
    sysmon_alarm_set_reclaim_time(reclaim_at);
    while (!self->must_exit) {
        int64_t deadline = scan_all(&scan, &reclaim_at);
        int64_t resend_at = ipi_resend_stalled(scan.now);
        deadline = MIN(deadline, resend_at);
        int64_t record_at = runtime_hooks.serve_recorder(self);
        deadline = MIN(deadline, record_at);
        int64_t startup_end = sysmon_get_startup_end(scan.now);
        struct sysmon_events events = {0};
        if (scan.now < startup_end)
            m_sleep(self, sysmon_alarm_end_scan(MIN(deadline, startup_end)));
        else
            events = event_sources_wait(self, sysmon_alarm_end_scan(MIN(deadline, signal_check_at)));
        if (events.was_clock_set) {
            clock_update_offsets();
            runtime_hooks.clock_was_set(self);
        }
        if (sysmon_alarm_take_signal_report() || events.was_signal_sent ||
            (signal_check_at != NO_DEADLINE && signal_check_at <= clock_now() + MICROSECOND))
            signal_check_at = runtime_hooks.signal_sent(self);
    }
}

static void run_sysmon(struct m *self) {
    bool is_ready = event_sources_open(&startup.error);
    if (is_ready) {
        sysmon_alarm_init(self, startup.allows_optional_syscalls);
        runtime_hooks.sysmon_started();
        startup.quota_cpu_count = cpu_count_read_quota();
        request_low_latency(self); // before the program can install a seccomp filter
    }
    startup.is_done = true;
    m_wake(startup.starter);
    if (!is_ready)
        return;
    SYS(prctl, PR_SET_NAME, "goro-sysmon");
    run_loop(self);
}

bool sysmon_start(struct m *self, bool allows_optional_syscalls) {
    startup.starter = self;
    startup.allows_optional_syscalls = allows_optional_syscalls;
    startup.sysmon = m_start_service(self, run_sysmon);
    return startup.sysmon;
}

static void wait_for_start(struct m *self) {
    while (!startup.is_done)
        m_sleep(self, NO_DEADLINE);
}

bool sysmon_finish_start(struct m *self, struct runtime_error *error) {
    wait_for_start(self);
    *error = startup.error;
    if (!error->result)
        reclaim_update_p_counts(self, startup.quota_cpu_count);
    return !error->result;
}

void sysmon_stop(struct m *self) {
    wait_for_start(self);
    sysmon_delete_timer();
    m_stop_service(startup.sysmon);
}

#include "runtime/sched/sysmon_alarm.h"

#include "runtime/kthread/m_sleep.h"
#include "runtime/sched/cost_model.h"

// A request this far ahead is left armed, since it is likely to serve later ones too.
#define MAX_CANCEL_DISTANCE_NS (100 * MILLISECOND)

#define STARTUP_PERIOD_NS MILLISECOND

static PER_PROCESS _Atomic int64_t activated_at;

static PER_PROCESS_WRITTEN struct {
    struct lock lock;          // protects the writes of the next four fields
    _Atomic int64_t scan_at;   // the earliest request that cannot be cancelled, or sysmon's own deadline
    _Atomic int64_t p_scan_at; // the earliest request that can
    int64_t sleep_deadline;    // 0 during a scan
    int64_t timer_deadline;    // NO_DEADLINE if the timer is disarmed
    _Atomic int timer_id_plus_one;
    _Atomic bool is_timer_forbidden;
    struct m *_Atomic sysmon;
    _Atomic int64_t reclaim_at;
    _Atomic bool is_reclaim_requested, is_signal_reported;
} state;

static void wake_sysmon(void) {
    struct m *sysmon = state.sysmon;
    if (sysmon)
        m_wake(sysmon);
}

static bool set_timer(int64_t deadline) {
    const struct itimerspec setting = {.it_value = time_to_spec(deadline == NO_DEADLINE ? 0 : deadline)};
    return state.timer_id_plus_one && !state.is_timer_forbidden &&
           !SYS(timer_settime, state.timer_id_plus_one - 1, TIMER_ABSTIME, &setting, NULL);
}

// Makes sure that sysmon wakes for the earliest request, and releases the lock.
static void update_timer_and_unlock(void) {
    int64_t deadline = MIN(state.scan_at, state.p_scan_at);
    if (deadline >= state.sleep_deadline)
        deadline = NO_DEADLINE;
    bool must_wake = false;
    if (deadline != state.timer_deadline) {
        if (deadline && set_timer(deadline))
            state.timer_deadline = deadline;
        else
            must_wake = deadline != NO_DEADLINE;
    }
    lock_release(&state.lock);
    if (must_wake)
        wake_sysmon();
}

static NOINLINE void lower_deadline(_Atomic int64_t *request, int64_t deadline) {
    lock_acquire(&state.lock, RANK_SYSMON_ALARM);
    *request = MIN(*request, MAX(deadline, 0));
    update_timer_and_unlock();
}

void sysmon_request_scan(int64_t deadline) {
    full_fence();
    if (deadline < state.scan_at)
        lower_deadline(&state.scan_at, deadline);
}

void sysmon_request_p_scan(int64_t deadline) {
    full_fence();
    if (deadline < state.scan_at && deadline < state.p_scan_at)
        lower_deadline(&state.p_scan_at, deadline);
}

void sysmon_cancel_p_scan(int64_t now, bool (*is_needed)(void)) {
    if (load_relaxed(&state.p_scan_at) - now > MAX_CANCEL_DISTANCE_NS || is_needed())
        return;
    lock_acquire(&state.lock, RANK_SYSMON_ALARM);
    int64_t deadline = atomic_exchange(&state.p_scan_at, NO_DEADLINE);
    if (is_needed())
        state.p_scan_at = deadline;
    update_timer_and_unlock();
}

void sysmon_check_reclaim_time(int64_t now) {
    if (unlikely(now > load_relaxed(&state.reclaim_at)) &&
        atomic_exchange(&state.reclaim_at, NO_DEADLINE) < now)
        wake_sysmon();
}

int64_t sysmon_get_startup_end(int64_t now) {
    int64_t start = load_relaxed(&activated_at);
    return (start ? start : now) + STARTUP_PERIOD_NS;
}

void sysmon_alarm_finish_activation(int64_t now) {
    activated_at = now;
}

void sysmon_request_reclaim(void) {
    if (!load_relaxed(&state.is_reclaim_requested) && !atomic_exchange(&state.is_reclaim_requested, true))
        sysmon_request_scan(clock_now() + SECOND);
}

void sysmon_report_signal(void) {
    state.is_signal_reported = true;
    wake_sysmon();
}

int sysmon_get_tid(void) {
    return state.sysmon->tid;
}

bool sysmon_owns_timer(int timer_id) {
    return timer_id >= 0 && timer_id == state.timer_id_plus_one - 1;
}

void runtime_disable_optional_syscalls(void) {
    state.is_timer_forbidden = true;
}

void sysmon_alarm_init(struct m *sysmon, bool may_create_timer) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = IPI_SIGNAL};
    int timer_id = -1;
    event._sigev_un._tid = sysmon->tid;
    if (may_create_timer && !SYS(timer_create, CLOCK_MONOTONIC, &event, &timer_id))
        state.timer_id_plus_one = timer_id + 1;
    state.sysmon = sysmon;
}

void sysmon_delete_timer(void) {
    int timer_id = atomic_exchange(&state.timer_id_plus_one, 0) - 1;
    if (timer_id >= 0 && !state.is_timer_forbidden)
        SYS(timer_delete, timer_id);
}

void sysmon_alarm_begin_scan(void) {
    lock_acquire(&state.lock, RANK_SYSMON_ALARM);
    state.sleep_deadline = 0;
    state.timer_deadline = NO_DEADLINE; // if it is still armed, it causes one needless scan
    state.scan_at = NO_DEADLINE;
    state.p_scan_at = NO_DEADLINE;
    lock_release(&state.lock);
}

int64_t sysmon_alarm_end_scan(int64_t deadline) {
    lock_acquire(&state.lock, RANK_SYSMON_ALARM);
    deadline = MIN(deadline, MIN(state.scan_at, state.p_scan_at));
    state.sleep_deadline = deadline;
    state.scan_at = deadline;
    state.p_scan_at = NO_DEADLINE;
    lock_release(&state.lock);
    return deadline;
}

void sysmon_alarm_set_reclaim_time(int64_t time) {
    state.reclaim_at = time;
}

bool sysmon_alarm_is_reclaim_requested(void) {
    return state.is_reclaim_requested;
}

void sysmon_alarm_clear_reclaim_request(void) {
    state.is_reclaim_requested = false;
}

bool sysmon_alarm_take_signal_report(void) {
    return atomic_exchange(&state.is_signal_reported, false);
}

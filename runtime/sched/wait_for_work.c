#include "runtime/sched/wait_for_work.h"

#include "runtime/kthread/m_sleep.h"
#include "runtime/sched/heuristics.h"
#include "runtime/sched/idle.h"
#include "runtime/sched/netpoll.h"
#include "runtime/sched/spare.h"
#include "runtime/sched/spare_spin.h"
#include "runtime/sched/steal.h"
#include "runtime/sched/sysmon_alarm.h"
#include "runtime/sched/wake.h"

struct wait {
    struct m *m;
    struct group *group;
    enum watch_mode watch_mode; // if it is the watcher
    int64_t next_watch_at;
    bool is_watching_poller;
    struct g_list ready;
    bool has_found_work;     // in a queue
    bool has_external_event; // `ready` comes from a timer or a descriptor
};

// What the running Ps have done since the previous call.
struct activity {
    bool has_wakes; // their Gs keep waking each other, so a watcher saves more wake-ups than it costs
    bool
        has_notifications; // they do so through descriptors, and the Ps will poll for those events themselves
    int64_t polled_at;     // the latest poll by any of them
};

// Whether `count` has increased by more than 1 since the previous call.
static bool has_advanced(_Atomic uint32_t *count, _Atomic uint32_t *watched_count) {
    uint32_t value = load_relaxed(count);
    bool is_enough = value - load_relaxed(watched_count) > 1;
    store_relaxed(watched_count, value);
    return is_enough;
}

static struct activity read_activity(const struct group *group) {
    struct activity activity = {0};
    for (uint32_t i = 0, count = load_acquire(&group->allocated_p_count); i < count; i++) {
        struct p *p = group->ps[i];
        if (load_relaxed(&p->state) != P_RUNNING)
            continue;
        activity.has_wakes |=
            has_advanced(&p->local_wake_count, &p->watched_wake_count) || load_relaxed(&p->runq.next);
        activity.has_notifications |= has_advanced(&p->notification_count, &p->watched_notification_count);
        activity.polled_at = MAX(activity.polled_at, load_relaxed(&p->polled_at));
    }
    activity.has_notifications &= poller_get_source_count() && heuristic_is_enabled(HEURISTIC_WATCH_POLLER);
    activity.has_wakes |= activity.has_notifications;
    return activity;
}

// For the watcher.
static void set_poller_watched(struct wait *wait, bool is_watched) {
    if (wait->is_watching_poller != is_watched)
        wait->group->is_poller_watched = is_watched;
    wait->is_watching_poller = is_watched;
    wait->m->heuristic_counts[HEURISTIC_WATCH_POLLER] += is_watched;
}

static void schedule_watch(struct wait *wait, int64_t now) {
    int64_t watched_ns = load_relaxed(&wait->group->watched_ns);
    int64_t interval_ns = policy_get_watch_interval_ns(watched_ns);
    store_relaxed(&wait->group->watched_ns, watched_ns + interval_ns);
    wait->next_watch_at = now + interval_ns;
}

static void start_watching(struct wait *wait, enum watch_mode mode) {
    uint8_t expected = WATCH_NOTHING;
    if (!load_relaxed(&wait->group->idle.watch_mode) &&
        compare_swap(&wait->group->idle.watch_mode, &expected, mode)) {
        wait->watch_mode = mode;
        schedule_watch(wait, clock_now());
    }
}

static void stop_watching(struct wait *wait) {
    set_poller_watched(wait, false);
    if (wait->watch_mode)
        wait->group->idle.watch_mode = WATCH_NOTHING;
    wait->watch_mode = WATCH_NOTHING;
}

// The sleeper's half of the protocol in idle.h. This M takes the place of the spinner that would be woken.
static void recheck_queues(struct wait *wait) {
    struct group *group = wait->group;
    chaos_inject_delay();
    if (!idle_has_p(group) || group->idle.spinning_count)
        return;
    wait->has_found_work = idle_needs_spinner(group) && group_has_stealable_work(group);
    if (wait->has_found_work || group->idle.watch_mode || !idle_get_running_p_count(group))
        return;
    struct activity activity = read_activity(group);
    if (activity.has_wakes)
        start_watching(wait, WATCH_RUN_NEXT);
    set_poller_watched(wait, wait->watch_mode && activity.has_notifications);
}

static void watch_running_ps(struct wait *wait, int64_t now) {
    struct group *group = wait->group;
    schedule_watch(wait, now);
    struct g *g = idle_has_p(group) ? steal_stalled_run_next(wait->m, NULL) : NULL;
    if (g) {
        g_list_push(&wait->ready, g);
        return;
    }
    wait->has_found_work =
        idle_has_p(group) && wait->watch_mode == WATCH_ALL_QUEUES && group_has_stealable_work(group);
    if (wait->has_found_work)
        return;
    struct activity activity = idle_has_p(group) ? read_activity(group) : (struct activity){0};
    set_poller_watched(wait, activity.has_notifications && now - activity.polled_at < WATCH_INTERVAL_NS);
    if (!activity.has_wakes) {
        stop_watching(wait);
        recheck_queues(wait);
    }
}

static int64_t get_home_deadline(const struct m *self) {
    const struct p *home_p = load_relaxed(&self->spare.home_p);
    return home_p && home_p->spare == self && home_p->state == P_IDLE ? home_p->timers.earliest : NO_DEADLINE;
}

// Whoever makes the P idle does that first, and then reads this deadline; see spare_waits_for_timers.
static int64_t publish_deadline(struct m *self) {
    int64_t deadline;
    while ((deadline = get_home_deadline(self)) != load_relaxed(&self->spare.deadline))
        self->spare.deadline = deadline;
    return deadline;
}

static void sleep_once(struct wait *wait) {
    struct m *self = wait->m;
    int64_t timer_deadline = publish_deadline(self);
    int64_t deadline = wait->watch_mode ? MIN(timer_deadline, wait->next_watch_at) : timer_deadline;
    bool is_reserved = self == m_table.first && load_relaxed(&group_table.first_m_use) == FIRST_M_RESERVED;
    if ((!is_reserved || netpoll_needs_waiter(wait->group)) && netpoll_try_join(self)) {
        if (!spare_is_claimed(self))
            netpoll_wait(self, deadline, &wait->ready);
        netpoll_leave(self);
    } else {
        spare_spin(self, deadline);
        cost_add_wake_sample(m_sleep(self, deadline));
    }
    if (deadline != NO_DEADLINE && !spare_is_claimed(self)) {
        int64_t now = clock_now();
        int64_t latest = now + self->sleep.timer_slack_ns;
        if (get_home_deadline(self) <= latest)
            p_expire_timers(self->spare.home_p, now, &wait->ready);
        wait->has_external_event = wait->ready.count;
        if (!wait->ready.count && wait->watch_mode && wait->next_watch_at <= latest)
            watch_running_ps(wait, now);
    } else {
        wait->has_external_event = wait->ready.count;
    }
}

static bool has_running_p(void) {
    for (uint32_t i = 0, count = group_table.total_p_count; i < count; i++)
        if (group_table.all_ps[i]->state > P_IDLE)
            return true;
    return false;
}

// A spare that already waits for the P's timers keeps that role, since it would wake for them in any case.
static void enter_idle(struct wait *wait, struct p *p) {
    struct m *self = wait->m;
    bool keeps_spare =
        p->spare != self && p_get_timer_deadline(p) != NO_DEADLINE && spare_waits_for_timers(p);
    bool expects_long_idle = p->last_idle_ns > SCAN_INTERVAL_NS / 2;
    int64_t now = p->idle_since;
    if (steal_is_backing_off(p) && idle_get_running_p_count(wait->group) > 1 &&
        heuristic_apply(self, HEURISTIC_STEAL_BACKOFF))
        start_watching(wait, WATCH_ALL_QUEUES);
    p_release(self);
    if (!keeps_spare) {
        store_relaxed(&self->spare.home_p, p);
        store_relaxed(&self->spare.deadline, p_get_timer_deadline(p));
        store_release(&p->spare, self);
    }
    spare_publish(self);
    idle_put_p(p);
    if (self->ownership.is_spinning)
        wait->group->idle.spinning_count--;
    self->ownership.is_spinning = false;
    if (keeps_spare)
        spare_ensure_timer_waiter(p);
    if (expects_long_idle)
        sysmon_cancel_p_scan(now, has_running_p);
}

static void exit_idle(struct wait *wait) {
    struct m *self = wait->m;
    struct p *home_p = load_relaxed(&self->spare.home_p);
    bool was_watching = wait->watch_mode;
    struct p *p = spare_withdraw(self);
    spare_spin_end_wait(self, p);
    if (!p && (wait->ready.count || wait->has_found_work) && !self->dedicated.locked_g) {
        p = idle_claim_any_p(wait->group, home_p);
        if (p)
            p_acquire(self, p);
    }
    // A spinner rechecks the queues when it stops, on behalf of the wakers that have relied on this M. A P
    // that has been idle does so anyway; see find_g_on_p.
    if (p && !self->ownership.is_spinning &&
        (was_watching || wait->has_found_work || (wait->ready.count && !p->idle_since))) {
        self->ownership.is_spinning = true;
        wait->group->idle.spinning_count++;
    }
    stop_watching(wait);
    if (home_p && home_p != p && home_p->state == P_IDLE)
        spare_ensure_timer_waiter(home_p);
    if (p) {
        p->was_woken_by_event = wait->has_external_event;
        wake_queue_locally(self, &wait->ready, wait->ready.count ? clock_now() : 0);
    } else {
        wake_queue_remotely(self, &wait->ready);
        idle_recheck(self, wait->group);
    }
}

void wait_for_work(struct m *self) {
    struct wait wait = {.m = self, .group = self->group};
    struct p *p = p_get_current(self);
    spare_spin_begin_wait(self);
    if (p) {
        enter_idle(&wait, p);
    } else {
        store_relaxed(&self->spare.home_p, NULL);
        spare_publish(self);
    }
    recheck_queues(&wait);
    while (!wait.ready.count && !wait.has_found_work && !spare_is_claimed(self) && !self->dedicated.locked_g)
        sleep_once(&wait);
    exit_idle(&wait);
}

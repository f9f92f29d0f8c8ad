#include "syscall_shims/signal_calls/posix_timers.h"

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/queue.h"
#include "syscall_shims/signals/route.h"
#include "syscall_shims/threads/cpu_clock.h"

enum { BUCKET_COUNT = 512 };

struct posix_timer {
    struct posix_timer *next;
    int id;
    int tid, signal;        // 0 for a process-directed timer
    int queued_overruns;    // of the signal that was queued last
    int delivered_overruns; // of the signal that was dequeued last, as of update_overruns
    int64_t clock_offset_ns;
};

static PER_PROCESS struct {
    struct lock lock;
    _Atomic uint32_t count;
    _Atomic uint32_t passes_begun, passes_ended; // by sysmon
    struct posix_timer *buckets[BUCKET_COUNT];
} timers;

bool posix_timers_exist(void) {
    return timers.count;
}

// Returns the link that points to the timer, or the NULL link that ends its bucket.
static struct posix_timer **find_timer_link(int id) {
    ASSERT_LOCK_HELD(&timers.lock);
    struct posix_timer **link = &timers.buckets[(unsigned)id % BUCKET_COUNT];
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

struct timer_target posix_timers_get_target(int id) {
    lock_acquire(&timers.lock, RANK_POSIX_TIMERS);
    const struct posix_timer *timer = *find_timer_link(id);
    struct timer_target target = {timer ? timer->tid : 0, timer ? timer->signal : 0};
    lock_release(&timers.lock);
    return target;
}

// Requires the lock of `target`, the thread that `timer` signals.
static void update_overruns(struct posix_timer *timer, const struct thread *target) {
    if (!signal_queue_has_timer(target, timer->id))
        timer->delivered_overruns = timer->queued_overruns;
}

static long redirect_to_sysmon(struct sigevent *event, struct posix_timer *timer) {
    bool is_valid = event->sigev_signo >= 1 && event->sigev_signo <= SIGNAL_COUNT;
    struct thread *target = is_valid ? thread_lock_by_tid(event->_sigev_un._tid) : NULL;
    if (!target)
        return -EINVAL;
    if (thread_ensure_extra(target))
        target->extra->timer_signals |= SIGNAL_BIT(event->sigev_signo);
    lock_release(&target->lock);
    timer->tid = event->_sigev_un._tid;
    timer->signal = event->sigev_signo;
    event->_sigev_un._tid = sysmon_get_tid();
    event->sigev_signo = TIMER_RELAY_SIGNAL;
    return 0;
}

long shim_timer_create(struct thread *t) {
    const long *arg = get_syscall_args(t);
    clockid_t clock = (clockid_t)arg[0];
    struct sigevent event = {0};
    if (arg[1] && !user_read(&event, arg[1]))
        return -EFAULT;
    bool is_thread_directed = event.sigev_notify == SIGEV_THREAD_ID;
    if (!is_thread_directed && !cpu_clock_get_tid(t, clock))
        return forward_nonblocking(t);

    struct posix_timer new_timer = {0};
    long error = is_thread_directed ? redirect_to_sysmon(&event, &new_timer) : 0;
    if (!error && cpu_clock_get_tid(t, clock))
        error = cpu_clock_lock_thread(t, &clock, &new_timer.clock_offset_ns);
    struct posix_timer *timer = error ? NULL : heap_alloc_essential(sizeof *timer);
    if (!timer)
        return error ? error : -EAGAIN;
    error = SYS(timer_create, clock, arg[1] ? &event : NULL, arg[2]);
    if (error || !user_read(&new_timer.id, arg[2])) {
        heap_free(timer, sizeof *timer);
        return error;
    }
    *timer = new_timer;
    lock_acquire(&timers.lock, RANK_POSIX_TIMERS);
    *find_timer_link(timer->id) = timer;
    timers.count++;
    lock_release(&timers.lock);
    return 0;
}

// Since Linux 6.13, setting or deleting a timer discards its pending signal. A timer with no record can have
// one in the buffer or, if it was created before activation, in the main thread's queue.
static void discard_timer_signal(int id, const struct posix_timer *timer) {
    int tid = timer && timer->tid ? timer->tid : process_id;
    signal_buffer_discard_timer(id);
    struct thread *target =
        tid != process_id || threads.main->pending_signals ? thread_lock_by_tid(tid) : NULL;
    if (target) {
        signal_queue_discard_timer(target, id);
        lock_release(&target->lock);
    }
}

static long set_timer(struct thread *t, int64_t clock_offset_ns) {
    const long *arg = get_syscall_args(t);
    struct itimerspec setting;
    int64_t time;
    if (!clock_offset_ns || !(arg[1] & TIMER_ABSTIME) || !user_read(&setting, arg[2]) ||
        user_read_timespec((long)&setting.it_value, &time) || !time)
        return forward_nonblocking(t);
    time = time_add(time, -clock_offset_ns);
    setting.it_value = time_to_spec(MAX(time, 1));
    return SYS(timer_settime, arg[0], arg[1], &setting, arg[3]);
}

// Whether the syscall names sysmon's timer.
static bool is_internal_timer(struct thread *t) {
    return sysmon_owns_timer((int)get_syscall_args(t)[0]);
}

// Whether timer_settime accepts the itimerspec at `address`.
static bool is_valid_setting(long address) {
    int64_t time;
    return !user_read_timespec(address + (long)offsetof(struct itimerspec, it_interval), &time) &&
           !user_read_timespec(address + (long)offsetof(struct itimerspec, it_value), &time);
}

// The old signal is discarded first, since the new setting may expire at once. The lock keeps sysmon from
// relaying another in between.
long shim_timer_settime(struct thread *t) {
    if (is_internal_timer(t))
        return -EINVAL;
    int id = (int)get_syscall_args(t)[0];
    bool has_records = timers.count;
    if (has_records)
        lock_acquire(&timers.lock, RANK_POSIX_TIMERS);
    struct posix_timer *timer = has_records ? *find_timer_link(id) : NULL;
    if (is_valid_setting(get_syscall_args(t)[2]))
        discard_timer_signal(id, timer);
    long error = set_timer(t, timer ? timer->clock_offset_ns : 0);
    if (!error && timer)
        timer->queued_overruns = timer->delivered_overruns = 0;
    if (has_records)
        lock_release(&timers.lock);
    return error;
}

long shim_timer_gettime(struct thread *t) {
    return is_internal_timer(t) ? -EINVAL : forward_nonblocking(t);
}

long shim_timer_getoverrun(struct thread *t) {
    if (is_internal_timer(t))
        return -EINVAL;
    lock_acquire(&timers.lock, RANK_POSIX_TIMERS);
    struct posix_timer *timer = *find_timer_link((int)get_syscall_args(t)[0]);
    struct thread *target = timer && timer->tid ? thread_lock_by_tid(timer->tid) : NULL;
    if (target) {
        update_overruns(timer, target);
        lock_release(&target->lock);
    }
    long result = timer && timer->tid ? timer->delivered_overruns : forward_nonblocking(t);
    lock_release(&timers.lock);
    return result;
}

long shim_timer_delete(struct thread *t) {
    if (is_internal_timer(t))
        return -EINVAL;
    lock_acquire(&timers.lock, RANK_POSIX_TIMERS);
    long error = forward_nonblocking(t);
    int id = (int)get_syscall_args(t)[0];
    struct posix_timer **link = find_timer_link(id);
    struct posix_timer *timer = *link;
    if (!error)
        discard_timer_signal(id, timer);
    if (!error && timer) {
        *link = timer->next;
        timers.count--;
        heap_free(timer, sizeof *timer);
    }
    lock_release(&timers.lock);
    return error;
}

// Returns false if no expiration is queued.
static bool relay_signal(struct m *sysmon) {
    siginfo_t info;
    struct posix_timer *timer = NULL;
    lock_acquire(&timers.lock, RANK_POSIX_TIMERS);
    // Before Linux 6.13, the signal of a deleted timer stays queued.
    while (!timer && signal_dequeue_from_kernel(SIGNAL_BIT(TIMER_RELAY_SIGNAL), &info))
        timer = info.si_code == SI_TIMER ? *find_timer_link(info.si_timerid) : NULL;
    struct thread *target = timer ? thread_lock_by_tid(timer->tid) : NULL;
    if (target) {
        info.si_signo = timer->signal;
        update_overruns(timer, target);
        signal_post(sysmon, target, &info, &timer->queued_overruns);
        lock_release(&target->lock);
    }
    lock_release(&timers.lock);
    return timer;
}

void posix_timers_relay_signals(struct m *sysmon) {
    uint32_t pass = timers.passes_begun + 1;
    timers.passes_begun = pass;
    // The loop is bounded because a short-period timer would otherwise starve sysmon's other work.
    for (uint32_t remaining = timers.count; remaining && relay_signal(sysmon);)
        remaining--;
    timers.passes_ended = pass;
}

NOINLINE void posix_timers_wait_for_relay(void) {
    uint32_t begun = timers.passes_begun;
    if (!timers.count)
        return;
    sysmon_report_signal();
    for (unsigned rounds = 0; (int32_t)(timers.passes_ended - begun) <= 0;)
        backoff(&rounds);
}

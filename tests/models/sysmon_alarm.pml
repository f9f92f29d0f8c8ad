// sysmon's alarm (runtime/sched/sysmon_alarm.h), with m_sleep_in_epoll and the POSIX timer. Once every thread
// has blocked, no scan is overdue. A critical section of the alarm's lock is one step, unless it reads state
// that the lock does not protect.
//
// Scenarios:
//   REQUEST  Two threads each request a scan, with any deadline. Setting the timer may fail.
//   CANCEL   A P starts running and requests a scan, while the M of another P goes idle and cancels.

#define LAST_TIME 2
#define NO_DEADLINE 3
#define MIN(a, b) ((a) < (b) -> (a) : (b))

#define WAKEUP_AWAKE 0
#define WAKEUP_WOKEN 1
#define WAKEUP_IN_EPOLL 2

byte now;
byte required_scan_at[2] = NO_DEADLINE; // the state from which sysmon derives its next scan
bool has_running_p;

bool is_locked;
byte scan_at = NO_DEADLINE, p_scan_at = NO_DEADLINE, sleep_deadline, timer_deadline = NO_DEADLINE;
byte wakeup_futex;

// Kernel state.
byte timer_expires_at = NO_DEADLINE;
bool is_in_epoll;

// Part of an atomic step. The caller then calls wake_if_needed.
inline update_timer() {
    deadline = MIN(scan_at, p_scan_at);
    deadline = (deadline >= sleep_deadline -> NO_DEADLINE : deadline);
    if
    :: deadline != timer_deadline && deadline -> timer_expires_at = deadline; timer_deadline = deadline
#ifdef REQUEST
    :: deadline != timer_deadline -> must_wake = deadline != NO_DEADLINE
#endif
    :: else
    fi;
    deadline = 0
}

inline wake_if_needed() {
    if
    :: must_wake -> atomic { wakeup_futex = WAKEUP_WOKEN; is_in_epoll = false; must_wake = false }
    :: else
    fi
}

inline request_scan(request) {
    if
    :: requested_at < scan_at && requested_at < request ->
        atomic { !is_locked -> request = MIN(request, requested_at); update_timer() }
        wake_if_needed()
    :: else
    fi
}

#ifdef REQUEST
active [2] proctype requester() {
    byte requested_at, deadline;
    bool must_wake;
    select (requested_at : 0 .. 2);
    required_scan_at[_pid] = requested_at;
    request_scan(scan_at)
}
#else
active proctype running_m() {
    byte requested_at, deadline;
    bool must_wake;
    select (requested_at : 1 .. 2);
    has_running_p = true;
    required_scan_at[0] = requested_at;
    request_scan(p_scan_at)
}

active proctype idle_m() {
    byte requested_at, deadline;
    bool must_wake;
    select (requested_at : 1 .. 2);
    request_scan(p_scan_at);
    if
    :: !has_running_p -> // sysmon_cancel_p_scan
        atomic { !is_locked -> is_locked = true; requested_at = p_scan_at; p_scan_at = NO_DEADLINE }
        if
#ifndef FAULT_CANCEL_NOT_RECHECKED
        :: has_running_p -> p_scan_at = requested_at
#endif
        :: else
        fi;
        atomic { update_timer(); is_locked = false }
        wake_if_needed()
    :: else
    fi
}
#endif

inline sysmon_alarm_begin_scan() {
    atomic {
        !is_locked;
        sleep_deadline = 0;
        timer_deadline = NO_DEADLINE;
        scan_at = NO_DEADLINE;
        p_scan_at = NO_DEADLINE
    }
}

inline scan(index) {
    atomic {
        required_scan_at[index] = (required_scan_at[index] <= now -> NO_DEADLINE : required_scan_at[index]);
        deadline = MIN(deadline, required_scan_at[index])
    }
}

inline sysmon_alarm_end_scan() {
    atomic {
        !is_locked;
#ifndef FAULT_REQUEST_DURING_SCAN_IGNORED
        deadline = MIN(deadline, MIN(scan_at, p_scan_at));
#endif
        sleep_deadline = deadline;
        scan_at = deadline;
        p_scan_at = NO_DEADLINE
    }
}

// A signal between the last check of `wakeup_futex` and the syscall restarts that check, so they are one step.
inline m_sleep_in_epoll() {
    atomic { wakeup_futex = (wakeup_futex == WAKEUP_AWAKE -> WAKEUP_IN_EPOLL : wakeup_futex) }
    is_in_epoll = wakeup_futex != WAKEUP_WOKEN;
    atomic { !is_in_epoll || deadline <= now -> is_in_epoll = false; deadline = NO_DEADLINE }
    wakeup_futex = WAKEUP_AWAKE
}

active proctype sysmon() {
    byte deadline = NO_DEADLINE;
    do
    ::
#ifdef FAULT_REQUESTS_CLEARED_AFTER_SCAN
        scan(0); scan(1);
        sysmon_alarm_begin_scan();
#else
        sysmon_alarm_begin_scan();
        scan(0); scan(1);
#endif
        sysmon_alarm_end_scan();
        m_sleep_in_epoll()
    od
}

active proctype timer_signal() {
    do
    :: atomic {
            timer_expires_at <= now;
            timer_expires_at = NO_DEADLINE;
#ifndef FAULT_TIMER_SIGNAL_NOT_RECORDED
            wakeup_futex = WAKEUP_WOKEN;
#endif
            is_in_epoll = false
        }
    od
}

// Time may advance at any step, or stop until every thread has blocked.
init {
    do
    :: now < LAST_TIME -> now++
    :: true ->
        atomic { timeout -> assert(required_scan_at[0] > now && required_scan_at[1] > now) }
        break
    od
}

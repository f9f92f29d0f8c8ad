// Idle Ps, spinning Ms, the watcher and spare Ms (runtime/sched/idle.h and spare.h). No P has two owners. Once
// every thread has blocked, the counts are exact, no P is lost, no G is queued beside an idle P, and the timer
// of an idle P has fired or a scan has been requested for it.
//
// A P's rings and inbox are one counter. Any available M may be chosen as a spare; spare_list.pml covers the
// list. sysmon's scan is left out, since it would hide a lost wake-up. A G may run forever.
//
// Scenarios:
//   BURST     A thread with no P queues two Gs while both Ps run out of work.
//   BACKOFF   A running G queues another while the other P runs out of work and may back off from stealing.
//   RUN_NEXT  The same, but the G goes into the run-next slot.
//   HANDOFF   An M hands off the only P for a syscall and then tries to get it back, while a G is queued.
//   TIMER     P 0 goes idle with a timer, and its spare may be assigned P 1, which is handed off.
//   ACQUIRE   The only P goes idle with a timer, and another M acquires it and hands it off.

#if defined(TIMER) || defined(ACQUIRE)
#define WITH_TIMER
#endif
#if defined(HANDOFF) || defined(ACQUIRE)
#define P_COUNT 1
#else
#define P_COUNT 2
#endif
#define M_COUNT 2
#define NONE 3
#define BIT(index) (1 << (index))

#define P_RUNNING 0
#define P_IDLE 1
#define P_GIVEN 2

#define WATCH_NOTHING 0
#define WATCH_RUN_NEXT 1
#define WATCH_ALL_QUEUES 2

#define ASSIGNMENT_NONE 0
#define ASSIGN_SPINNING 1
#define ASSIGNMENT_AVAILABLE 2
#define ASSIGNMENT_OF(p) (((p) + 1) << 2)

byte p_bitmap, spinning_count, watch_mode;
short idle_p_count;

byte p_state[2], p_spare[2] = NONE, p_assignee[2] = NONE, queue_length[2];
bool has_run_next; // on P 0
bool has_timer;    // on P 0; it may be due at any step

#ifdef TIMER
#define READY_G_COUNT 2 // of a non-empty `ready` list
#else
#define READY_G_COUNT 1
#endif

byte assignment[M_COUNT], home_p[M_COUNT] = NONE;
bool has_deadline[M_COUNT], is_woken[M_COUNT];

// For the assertions.
byte owned_p_mask;
bool is_timer_scan_requested, is_p_abandoned;

#define HAS_STEALABLE_WORK (queue_length[0] || queue_length[1])
#define NEEDS_SPINNER (idle_p_count > 0 && !spinning_count && watch_mode != WATCH_ALL_QUEUES)
#define HAS_HOME_DEADLINE (home_p[self] == 0 && p_spare[0] == self && p_state[0] == P_IDLE && has_timer)
#define SPARE_WAITS_FOR_TIMERS \
    (p_spare[0] != NONE && assignment[p_spare[0]] == ASSIGNMENT_AVAILABLE && home_p[p_spare[0]] == 0 && \
     has_deadline[p_spare[0]])

// `own_p` is the P of the M, and `p` is one that it has claimed or released.
#define COMMON_LOCALS byte p = NONE, spare = NONE; bool is_spinning

inline p_acquire() {
    atomic {
        assert(!(owned_p_mask & BIT(p)) && !(p_bitmap & BIT(p)));
        owned_p_mask = owned_p_mask | BIT(p);
        p_state[p] = P_RUNNING;
        own_p = p;
        p = NONE
    }
}

inline p_release() {
    atomic { owned_p_mask = owned_p_mask & ~BIT(own_p); p = own_p; own_p = NONE }
}

inline idle_put_p() {
    atomic { p_state[p] = P_IDLE; p_bitmap = p_bitmap | BIT(p) }
    idle_p_count++
}

inline idle_claim_any_p() {
    atomic {
        if
        :: p_bitmap & 1 -> p = 0
        :: p_bitmap & 2 -> p = 1
        :: else
        fi;
        p_bitmap = p_bitmap & ~BIT(p)
    }
    atomic {
        if
        :: p != NONE -> idle_p_count--; p_state[p] = P_GIVEN
        :: else
        fi
    }
}

// Abandons `p` if there is no spare.
inline spare_assign_p(flags) {
    atomic {
        p_state[p] = P_GIVEN;
        if
        :: assignment[0] == ASSIGNMENT_AVAILABLE -> spare = 0; assignment[0] = ASSIGNMENT_OF(p) | flags
        :: assignment[1] == ASSIGNMENT_AVAILABLE -> spare = 1; assignment[1] = ASSIGNMENT_OF(p) | flags
        :: else ->
            spinning_count = spinning_count - flags;
            is_p_abandoned = true;
            idle_put_p()
        fi
    }
    atomic {
        if
        :: spare != NONE -> p_assignee[p] = spare; is_woken[spare] = true
        :: else
        fi;
        spare = NONE;
        p = NONE
    }
}

inline idle_wake_spinner() {
    do
    :: atomic { !spinning_count -> spinning_count = 1 }
        idle_claim_any_p();
        if
        :: p != NONE -> spare_assign_p(ASSIGN_SPINNING); break
        :: else -> spinning_count--
        fi;
        if
        :: idle_p_count > 0 && HAS_STEALABLE_WORK
        :: else -> break
        fi
    :: spinning_count -> break
    od
}

inline wake_spinner_if(condition) {
    if
    :: condition -> idle_wake_spinner()
    :: else
    fi
}

inline idle_recheck() {
    wake_spinner_if(NEEDS_SPINNER && (HAS_STEALABLE_WORK || has_run_next && !watch_mode))
}

inline queue_and_wake(index) {
#ifdef FAULT_WAKE_WITHOUT_FENCE // the counts are read while the store is still buffered
    wake_spinner_if(NEEDS_SPINNER);
    queue_length[index]++
#else
    queue_length[index]++;
    wake_spinner_if(NEEDS_SPINNER)
#endif
}

inline spare_ensure_timer_waiter() {
    is_timer_scan_requested = is_timer_scan_requested || has_timer && !SPARE_WAITS_FOR_TIMERS
}

inline idle_acquire_p(last_p) {
    atomic { // spare_revoke_p
        if
#ifdef FAULT_REVOKE_WITHOUT_SWAP
        :: p_state[last_p] == P_GIVEN && p_assignee[last_p] != NONE ->
#else
        :: p_state[last_p] == P_GIVEN && p_assignee[last_p] != NONE &&
           assignment[p_assignee[last_p]] == ASSIGNMENT_OF(last_p) ->
#endif
            assignment[p_assignee[last_p]] = ASSIGNMENT_NONE;
            p = last_p
        :: else
        fi
    }
    if
    :: p == NONE && idle_p_count > 0 -> idle_claim_any_p()
    :: else
    fi;
    if
    :: p != NONE -> p_acquire()
    :: else
    fi
}

inline idle_handoff_p() {
    if
    :: queue_length[p] -> spare_assign_p(0)
    :: else ->
        idle_put_p();
#ifndef FAULT_HANDOFF_IGNORES_TIMERS
        if
        :: p == 0 -> spare_ensure_timer_waiter()
        :: else
        fi;
#endif
        p = NONE;
#ifndef FAULT_HANDOFF_NOT_RECHECKED
        idle_recheck()
#endif
    fi
}

#include "wait_for_work.pml"

// Sets `has_g`.
inline steal_once() {
    atomic {
        if
        :: queue_length[0] -> queue_length[0]--; has_g = true
        :: queue_length[1] -> queue_length[1]--; has_g = true
        :: else
        fi
    }
}

// Sets `has_g`. The M may be left spinning.
inline find_g_on_p() {
    if
    :: atomic { queue_length[own_p] -> queue_length[own_p]--; has_g = true }
#ifdef BACKOFF
    :: !queue_length[own_p] && !is_spinning
#endif
    :: !queue_length[own_p] ->
        steal_once();
        if
        :: atomic { !has_g && has_run_next -> has_run_next = false; has_g = true } // steal_stalled_run_next
        :: atomic { !has_g && !is_spinning && !spinning_count -> is_spinning = true; spinning_count++ }
            steal_once()
        :: true
        fi
    fi
}

proctype m(byte self; byte own_p) {
    COMMON_LOCALS;
    byte own_watch_mode;
    bool has_g, has_found_work, keeps_spare;
    do
    :: if
        :: own_p != NONE -> find_g_on_p()
        :: else
        fi;
        if
        :: has_g ->
            if
            :: atomic { is_spinning -> is_spinning = false; spinning_count-- } // idle_stop_spinning
#ifndef FAULT_SPINNER_STOPS_WITHOUT_RECHECK
                idle_recheck()
#endif
            :: else
            fi;
            if
            :: has_g = false
            :: break // the G runs forever
            fi
        :: else -> wait_for_work()
        fi
    od
}

// An M that is running a G, with or without a P.
proctype waker(byte own_p) {
    COMMON_LOCALS;
#if defined(BURST)
    queue_length[0]++;
    queue_and_wake(1)
#elif defined(BACKOFF)
    queue_and_wake(0)
#elif defined(RUN_NEXT)
    has_run_next = true;
    if // wake_note_run_next
    :: idle_p_count > 0 ->
#ifdef FAULT_UNWATCHED_WAKE_SKIPPED
        skip
#else
        wake_spinner_if(!watch_mode && !spinning_count)
#endif
    :: else
    fi
#elif defined(HANDOFF)
    p_release();
    idle_handoff_p();
    if
    :: idle_acquire_p(0)
    :: true // the syscall never returns
    fi
#elif defined(TIMER)
    if
    :: queue_and_wake(1)
    :: true
    fi;
    p_release();
    idle_handoff_p()
#elif defined(ACQUIRE)
    idle_acquire_p(0);
    if
    :: own_p != NONE -> p_release(); idle_handoff_p()
    :: else
    fi
#endif
}

#ifdef HANDOFF
proctype remote_waker() {
    COMMON_LOCALS;
    queue_and_wake(0)
}
#endif

init {
    atomic {
        owned_p_mask = BIT(P_COUNT) - 1;
#ifdef WITH_TIMER
        has_timer = true;
#endif
#if defined(BURST)
        run m(0, 0);
        run m(1, 1);
        run waker(NONE)
#elif defined(TIMER)
        run m(0, 0);
        run waker(1)
#elif defined(ACQUIRE)
        run m(0, 0);
        run waker(NONE)
#elif defined(HANDOFF)
        run m(0, NONE);
        run waker(0);
        run remote_waker()
#else
        run m(1, 1);
        run waker(0)
#endif
    }
    timeout;
    assert(!spinning_count && !watch_mode && idle_p_count == (p_bitmap & 1) + (p_bitmap >> 1));
    assert((p_bitmap ^ owned_p_mask) == BIT(P_COUNT) - 1);
    assert(!p_bitmap || !(HAS_STEALABLE_WORK || has_run_next) || is_p_abandoned);
    assert(!(p_bitmap & 1) || !has_timer || is_timer_scan_requested || is_p_abandoned)
}

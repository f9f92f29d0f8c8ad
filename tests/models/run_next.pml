// The permit (runtime/core/g.h) and the run-next slot (runtime/core/runq.h). A G waits on a futex, with g_park
// or with the plain store of g_park_under_lock, and its waker may leave it parked in the run-next slot.
// Meanwhile a thief steals from the slot and a signal is sent. The G never runs twice at once, and misses
// neither its wake-up nor its signal.
//
// Scenarios:
//   WAKE         The futex is woken, and a signal may be sent.
//   SIGNAL_ONLY  A signal is sent, and the futex is not woken.

#define PERMIT_ACTIVE 0
#define PERMIT_NOTIFIED 1
#define PERMIT_PARKED 2

byte permit;
bool is_bucket_locked, futex_word, is_in_wait_queue, is_in_run_next, has_pending_signal;

// For the assertions.
byte instance_count = 1; // how many times the G is queued or running
bool has_returned;

inline g_unpark() {
#ifdef FAULT_UNPARK_WITHOUT_SWAP
    was_parked = permit == PERMIT_PARKED;
    atomic {
#else
    atomic {
        was_parked = permit == PERMIT_PARKED;
#endif
#ifdef FAULT_NOTIFICATION_DROPPED
        permit = PERMIT_ACTIVE;
#else
        permit = (was_parked -> PERMIT_ACTIVE : PERMIT_NOTIFIED);
#endif
        instance_count = instance_count + was_parked;
        assert(instance_count <= 1)
    }
}

inline g_park() {
    atomic {
        instance_count = instance_count - (permit == PERMIT_ACTIVE);
        permit = (permit == PERMIT_ACTIVE -> PERMIT_PARKED : PERMIT_ACTIVE)
    }
    instance_count > 0
}

inline store_parked() {
    atomic { permit = PERMIT_PARKED; instance_count-- }
}

inline lock_bucket() {
    atomic { !is_bucket_locked -> is_bucket_locked = true }
}

// Runs on the M that the G has left. The G may be running on another M by then.
proctype recheck_unfenced_g() {
    bool was_parked;
    if
    :: has_pending_signal -> g_unpark()
    :: else
    fi
}

inline g_park_under_lock() {
#ifdef FAULT_PARK_AFTER_UNLOCK
    is_bucket_locked = false;
    store_parked();
#else
    store_parked();
    is_bucket_locked = false;
#endif
#ifndef FAULT_SIGNAL_NOT_RECHECKED
    run recheck_unfenced_g();
#endif
    instance_count > 0
}

active proctype waiter() {
    if
    :: !has_pending_signal ->
        lock_bucket();
        is_in_wait_queue = !futex_word;
        if
        :: is_in_wait_queue -> g_park_under_lock()
        :: is_bucket_locked = false
        fi
    :: else
    fi;
    do
    :: is_in_wait_queue && !has_pending_signal -> g_park()
    :: else -> break
    od;
    has_returned = true
}

#ifdef WAKE
active proctype waker() {
    bool has_waiter, was_parked;
    futex_word = true;
    lock_bucket();
    atomic { has_waiter = is_in_wait_queue; is_in_wait_queue = false }
    is_bucket_locked = false;
    if
    :: has_waiter && permit == PERMIT_PARKED -> is_in_run_next = true // runq_put_next_parked
    :: has_waiter -> g_unpark()
    :: else
    fi;
    if
    :: is_in_run_next -> // runq_take_next
        is_in_run_next = false;
#ifdef FAULT_TAKE_WITHOUT_UNPARK
        atomic { permit = PERMIT_ACTIVE; instance_count++; assert(instance_count <= 1) }
#else
        g_unpark()
#endif
    :: else
    fi
}

active proctype thief() {
    bool was_parked;
    if
    :: atomic { is_in_run_next -> is_in_run_next = false }; g_unpark() // runq_steal_next
    :: true
    fi
}
#endif

active proctype signal_sender() {
    bool was_parked;
    if
    :: has_pending_signal = true; g_unpark()
#ifdef WAKE
    :: true
#endif
    fi
}

init {
    timeout;
    assert(has_returned)
}

// runtime/sched/wait_for_work.c, as part of idle.pml. `has_g` stands for a non-empty `ready` list.

#define IS_CLAIMED (assignment[self] != ASSIGNMENT_AVAILABLE)

inline start_watching(mode) {
    atomic {
        if
        :: !watch_mode -> watch_mode = mode; own_watch_mode = mode
        :: else
        fi
    }
}

inline stop_watching() {
    atomic { watch_mode = (own_watch_mode -> WATCH_NOTHING : watch_mode); own_watch_mode = WATCH_NOTHING }
}

inline recheck_queues() {
    if
    :: idle_p_count > 0 && !spinning_count ->
        has_found_work = NEEDS_SPINNER && HAS_STEALABLE_WORK;
#ifdef RUN_NEXT
        if // has_local_wakes may also be true with an empty slot
        :: !has_found_work -> start_watching(WATCH_RUN_NEXT)
        :: has_found_work || !has_run_next
        fi
#endif
    :: else
    fi
}

inline watch_running_ps() {
    if
    :: atomic { idle_p_count > 0 && has_run_next -> has_run_next = false; has_g = true }
    :: idle_p_count > 0 && own_watch_mode == WATCH_ALL_QUEUES && HAS_STEALABLE_WORK -> has_found_work = true
    :: else ->
        stop_watching();
#ifndef FAULT_WATCHER_STOPS_WITHOUT_RECHECK
        recheck_queues()
#endif
    fi
}

inline publish_deadline() {
#ifdef WITH_TIMER
    do
    :: HAS_HOME_DEADLINE != has_deadline[self] ->
        has_deadline[self] = !has_deadline[self];
#ifdef FAULT_DEADLINE_NOT_REREAD
        break
#endif
    :: else -> break
    od
#else
    skip
#endif
}

inline sleep_once() {
    publish_deadline();
    if
    :: atomic { is_woken[self] -> is_woken[self] = false }
#ifdef WITH_TIMER
    :: has_deadline[self] ->
        atomic { has_g = !IS_CLAIMED && HAS_HOME_DEADLINE; has_timer = has_timer && !has_g }
#endif
#if defined(RUN_NEXT) || defined(BACKOFF)
    :: own_watch_mode -> watch_running_ps()
#endif
    fi
}

inline enter_idle() {
#ifdef BACKOFF
    if
    :: start_watching(WATCH_ALL_QUEUES)
    :: true
    fi;
#endif
    atomic {
        p_release();
#ifdef WITH_TIMER
        keeps_spare = p == 0 && p_spare[0] != self && has_timer && SPARE_WAITS_FOR_TIMERS;
        if
        :: !keeps_spare -> home_p[self] = p; has_deadline[self] = p == 0 && has_timer; p_spare[p] = self
        :: else
        fi
#endif
    }
    assignment[self] = ASSIGNMENT_AVAILABLE;
    idle_put_p();
    atomic {
        spinning_count = spinning_count - is_spinning;
        is_spinning = false;
        p = NONE
    }
#ifdef WITH_TIMER
    if
    :: keeps_spare -> spare_ensure_timer_waiter(); keeps_spare = false
    :: else
    fi
#endif
}

inline exit_idle() {
    atomic { // spare_withdraw
        p = (assignment[self] >= ASSIGNMENT_OF(0) -> (assignment[self] >> 2) - 1 : NONE);
        is_spinning = assignment[self] & ASSIGN_SPINNING;
        assignment[self] = ASSIGNMENT_NONE
    }
    if
    :: p == NONE && (has_g || has_found_work) -> idle_claim_any_p()
    :: else
    fi;
    atomic {
        if
        :: p != NONE ->
            p_acquire();
            if
#ifdef FAULT_READY_G_QUEUED_WITHOUT_WAKE
            :: !is_spinning && (own_watch_mode || has_found_work) ->
#else
            :: !is_spinning && (own_watch_mode || has_found_work || has_g) ->
#endif
                is_spinning = true;
                spinning_count++
            :: else
            fi
        :: else
        fi;
        has_found_work = false
    }
#if defined(RUN_NEXT) || defined(BACKOFF)
    stop_watching();
#endif
#if defined(WITH_TIMER) && !defined(FAULT_SPARE_LEAVES_TIMERS)
    if
    :: home_p[self] == 0 && own_p != 0 && p_state[0] == P_IDLE -> spare_ensure_timer_waiter()
    :: else
    fi;
#endif
    atomic {
        p = (own_p == NONE -> 0 : own_p);
        queue_length[p] = queue_length[p] + has_g * READY_G_COUNT;
        p = NONE;
        has_g = false
    }
    if
    :: own_p == NONE -> idle_recheck()
    :: else
    fi
}

inline wait_for_work() {
    if
    :: own_p != NONE -> enter_idle()
    :: else -> atomic { home_p[self] = NONE; assignment[self] = ASSIGNMENT_AVAILABLE }
    fi;
#ifndef FAULT_IDLE_WITHOUT_RECHECK
    recheck_queues();
#endif
    do
    :: !has_g && !has_found_work && !IS_CLAIMED -> sleep_once()
    :: else -> break
    od;
    exit_idle()
}

// Retaking a P (runtime/sched/p.h). An M enters and leaves the scheduler, and may release its P, while sysmon
// tries to retake it. The P never has two owners and is never lost, and the detach slot that sysmon grants is
// either held by the M or freed.
//
// The M's plain stores go through a FIFO store buffer, as on x86-64. Its atomic swaps and sysmon's membarrier
// wait until that buffer is empty. sysmon's accesses are sequentially consistent, as they are in p_retake.

#define ENTRY_COUNT 3
#define ATTEMPT_COUNT 2

#define REQUEST_RETAKE 1
#define REQUEST_P_RETAKEN 2

// Addresses in `memory`.
#define IS_USING_P 0 // m->ownership.is_using_p
#define M_HAS_P 1    // m->ownership.p == p
#define P_HAS_M 2    // p->m == m

bool memory[3];
chan store_buffer = [4] of { byte, bool };
byte requests;
bool is_slot_claimed;

// For the assertions.
bool is_accessing_p, has_p = true, has_slot; // as the M sees them
byte handoff_count;                          // how often the P has been passed to another owner

inline store(address, value) {
    store_buffer ! address, value
}

inline hand_off_p() {
    atomic { assert(!is_accessing_p && !handoff_count); handoff_count++ }
}

inline p_handle_requests() {
#ifdef FAULT_REQUESTS_CLEARED_WITHOUT_SWAP
    old_requests = requests;
    requests = 0;
#else
    atomic { empty(store_buffer) -> old_requests = requests; requests = 0 }
#endif
    if
    :: old_requests & REQUEST_P_RETAKEN -> store(M_HAS_P, false); has_p = false; has_slot = true
    :: else
    fi;
    old_requests = 0
}

inline p_enter() {
    store(IS_USING_P, true);
    if
    :: requests -> p_handle_requests()
    :: else
    fi
}

proctype m() {
    byte entry_count, old_requests;
    do
    :: entry_count < ENTRY_COUNT ->
        entry_count++;
        p_enter();
        if
        :: has_p ->
            atomic { assert(!handoff_count); is_accessing_p = true }
            is_accessing_p = false;
            if
            :: store(M_HAS_P, false); store(P_HAS_M, false); has_p = false; // p_release
                empty(store_buffer);
                hand_off_p()
            :: true
            fi
        :: else
        fi;
        store(IS_USING_P, false) // p_leave
    :: else -> break
    od
}

proctype drain_store_buffer() {
    byte address;
    bool value;
    do
    :: atomic { store_buffer ? address, value -> memory[address] = value; address = 0; value = false }
    od
}

inline p_retake() {
    requests = requests | REQUEST_RETAKE;
#ifndef FAULT_NO_MEMBARRIER
    empty(store_buffer);
#endif
    can_retake = !memory[IS_USING_P];
#ifndef FAULT_OWNER_NOT_CHECKED
    can_retake = can_retake && memory[M_HAS_P];
#endif
    atomic {
#ifndef FAULT_RETAKE_WITHOUT_SWAP
        can_retake = can_retake && (requests & REQUEST_RETAKE);
#endif
        requests = (can_retake -> REQUEST_P_RETAKEN : 0)
    }
}

proctype sysmon() {
    byte attempt_count;
    bool can_retake;
    do
    :: attempt_count < ATTEMPT_COUNT && memory[P_HAS_M] ->
        attempt_count++;
        is_slot_claimed = true;
        p_retake();
        if
        :: can_retake -> memory[P_HAS_M] = false; hand_off_p()
        :: else -> is_slot_claimed = false
        fi
    :: else -> break
    od
}

init {
    atomic {
        memory[M_HAS_P] = true;
        memory[P_HAS_M] = true;
        run m();
        run drain_store_buffer();
        run sysmon()
    }
    timeout;
    assert(handoff_count == (!has_p || requests == REQUEST_P_RETAKEN));
    assert(is_slot_claimed == (has_slot || requests == REQUEST_P_RETAKEN))
}

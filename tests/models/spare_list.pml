// The list of spare Ms (runtime/sched/spare.h). An M repeatedly makes itself available and withdraws, while
// two threads search the list and claim it. It is never listed twice or claimed twice, and is listed whenever
// it stays available.

#define PUBLISH_COUNT 3

bool is_available, is_listed, is_list_locked;
byte node_count;  // how many times the M is in the list
byte claim_count; // since it last made itself available

inline lock_list() {
    atomic { !is_list_locked -> is_list_locked = true }
}

inline add_to_list() {
    if
    :: !is_listed ->
        lock_list();
        atomic {
            node_count = node_count + !is_listed;
            is_listed = true;
            assert(node_count == 1)
        }
        is_list_locked = false
    :: else
    fi
}

inline spare_publish() {
#ifdef FAULT_LISTED_BEFORE_AVAILABLE
    add_to_list();
    atomic { is_available = true; claim_count = 0 }
#else
    atomic { is_available = true; claim_count = 0 }
    add_to_list()
#endif
}

active proctype spare() {
    byte publish_count;
    do
    :: spare_publish();
        publish_count++;
        if
        :: publish_count < PUBLISH_COUNT -> is_available = false // spare_withdraw
        :: break
        fi
    od
}

inline keep_listed() {
    if
    :: is_available -> is_found = true
    :: else ->
        is_listed = false;
        if
#ifndef FAULT_ASSIGNMENT_NOT_REREAD
        :: is_available -> is_listed = true; is_found = true
#endif
        :: else -> node_count--
        fi
    fi
}

active [2] proctype searcher() {
    bool is_found;
    lock_list();
    if
    :: node_count -> keep_listed()
    :: else
    fi;
    is_list_locked = false;
    atomic { // try_claim
        if
        :: is_found && is_available ->
            is_available = false;
            claim_count++;
            assert(claim_count == 1)
        :: else
        fi
    }
}

init {
    timeout;
    assert(node_count == is_listed && (is_listed || !is_available))
}

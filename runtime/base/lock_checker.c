// The library has no thread-local storage, so a global table has one record for each lock that is held. A
// thread's records lie within PROBE_COUNT entries from the hash of its tid.
//
// A thread claims a record by a compare-and-swap on `tid`, stores `lock` last, and clears both in the
// opposite order. A signal handler therefore sees each record of its thread either complete or with a NULL
// `lock`. The records of threads that a fork or m_exit_others removes stay unused until process_state_reset.
#include "runtime/base/lock_checker.h"

#ifdef GORO_CHECKS

enum { RECORD_BITS = 10, RECORD_COUNT = 1 << RECORD_BITS, PROBE_COUNT = 64 };

struct record {
    _Atomic int tid; // 0 if the record is free
    enum lock_rank rank;
    const struct lock *_Atomic lock;
    const char *site;
};

static PER_PROCESS_WRITTEN struct record records[RECORD_COUNT];
_Atomic uint64_t goro_lock_acquisition_counts[RANK_COUNT];

static struct record *get_record(int tid, unsigned probe) {
    return &records[(((uint32_t)tid * 0x9e3779b9U >> (32 - RECORD_BITS)) + probe) % RECORD_COUNT];
}

void lock_checker_check_order(const struct lock *lock, enum lock_rank rank, const char *site) {
    int tid = (int)SYS(gettid);
    for (unsigned probe = 0; probe < PROBE_COUNT; probe++) {
        const struct record *record = get_record(tid, probe);
        const struct lock *held = record->tid == tid ? record->lock : NULL;
        if (!held || record->rank < rank)
            continue;
        if (record->rank != rank || rank != RANK_WAITQ_BUCKET || (uintptr_t)held >= (uintptr_t)lock)
            fatal("lock order violation: acquiring %p (%s) while holding %p (%s)", (const void *)lock, site,
                  (const void *)held, record->site);
    }
}

void lock_checker_record_acquire(const struct lock *lock, enum lock_rank rank, const char *site) {
    int tid = (int)SYS(gettid);
    goro_lock_acquisition_counts[rank]++;
    for (unsigned probe = 0; probe < PROBE_COUNT; probe++) {
        struct record *record = get_record(tid, probe);
        int free_tid = 0;
        if (compare_swap(&record->tid, &free_tid, tid)) {
            record->rank = rank;
            record->site = site;
            record->lock = lock;
            return;
        }
    }
    fatal("the lock checker has no free record for thread %d (%s)", tid, site);
}

static struct record *find_caller_record(const struct lock *lock) {
    int tid = (int)SYS(gettid);
    for (unsigned probe = 0; probe < PROBE_COUNT; probe++) {
        struct record *record = get_record(tid, probe);
        if (record->tid == tid && record->lock == lock)
            return record;
    }
    // A fork child inherits the locks of the thread that forked, under a new tid.
    if (SYS(getpid) != process_id)
        for (struct record *record = records; record < records + RECORD_COUNT; record++)
            if (record->lock == lock)
                return record;
    return NULL;
}

void lock_checker_record_release(const struct lock *lock) {
    struct record *record = find_caller_record(lock);
    if (!record)
        fatal("releasing lock %p, which the calling thread does not hold", (const void *)lock);
    record->lock = NULL;
    record->tid = 0;
}

bool lock_checker_is_held_by_caller(const struct lock *lock) {
    return find_caller_record(lock);
}

#endif

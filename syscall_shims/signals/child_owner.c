// An open-addressed hash table. Entries are never cleared: a new child replaces the first entry on its probe
// sequence that has the same pid or whose process no longer exists.
#include "syscall_shims/signals/child_owner.h"

enum { ENTRY_COUNT = 8192 };

// Bounds the wait for concurrent forks to record their children, since a vfork can take arbitrarily long.
enum { MAX_FORK_WAIT_ROUNDS = 200 };

static PER_PROCESS _Atomic bool has_non_main_owner;

// An array of ENTRY_COUNT entries, each with a child's pid in its upper half and a tid in its lower half.
static PER_PROCESS void *_Atomic table;

static int get_entry_pid(uint64_t entry) {
    return (int)(entry >> 32);
}

static void record_owner(int child, int tid) {
    _Atomic uint64_t *entries = table ? table : pages_map_once(&table, ENTRY_COUNT * sizeof *entries);
    for (unsigned i = 0; entries && i < ENTRY_COUNT; i++) {
        _Atomic uint64_t *entry = &entries[((unsigned)child + i) % ENTRY_COUNT];
        uint64_t old = *entry;
        int old_pid = get_entry_pid(old);
        bool is_reusable = !old || old_pid == child || SYS(tgkill, old_pid, old_pid, 0) == -ESRCH;
        if (is_reusable && compare_swap(entry, &old, (uint64_t)child << 32 | (uint32_t)tid))
            return;
    }
}

// Returns 0 if `child` has no entry.
static int find_recorded_tid(int child) {
    _Atomic uint64_t *entries = table;
    for (unsigned i = 0; entries && i < ENTRY_COUNT; i++) {
        uint64_t entry = entries[((unsigned)child + i) % ENTRY_COUNT];
        if (!entry || get_entry_pid(entry) == child)
            return (int)(uint32_t)entry;
    }
    return 0;
}

// Returns the number of threads that are forking, and stores the tid of one of them in `tid`.
static unsigned count_forking_threads(int *tid) {
    unsigned count = 0;
    for (const struct m *m = m_get_next(NULL); m; m = m_get_next(m)) {
        int forking_tid = m_get_shim_state(m)->forking_tid;
        if (forking_tid) {
            *tid = forking_tid;
            count++;
        }
    }
    return count;
}

void child_owner_begin_fork(struct thread *t) {
    if (t != threads.main && !has_non_main_owner)
        has_non_main_owner = true;
    m_get_shim_state(thread_get_m(t))->forking_tid = t->tid;
}

void child_owner_end_fork(struct thread *t, long child) {
    if (child > 0 && has_non_main_owner)
        record_owner((int)child, t->tid);
    m_get_shim_state(thread_get_m(t))->forking_tid = 0;
}

bool child_owner_has_non_main(void) {
    return has_non_main_owner;
}

// A child can exit before its fork returns. `forking_tid` is cleared after the entry is written, and so is
// read before the entry.
struct thread *child_owner_find(int child) {
    int tid = find_recorded_tid(child);
    for (unsigned rounds = 0; !tid; backoff(&rounds)) {
        int forking_tid = 0;
        unsigned forking_count = count_forking_threads(&forking_tid);
        tid = find_recorded_tid(child);
        if (tid || forking_count <= 1 || rounds >= MAX_FORK_WAIT_ROUNDS)
            return thread_find_by_tid(tid ? tid : forking_tid);
    }
    return thread_find_by_tid(tid);
}

// A thread of the program: a G, plus the state that the kernel would keep for a task.
#pragma once

#include <errno.h>

#include "runtime/runtime.h"
#include "syscall_shims/core/tid_space.h"

struct thread;
typedef long syscall_handler(struct thread *t);

enum { THREAD_NAME_BYTES = 16 };

struct rseq_registration {
    uintptr_t area; // 0 if there is none
    uint32_t size, signature;
};

enum usage_counter {
    USAGE_MINOR_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_INPUT_BLOCKS,
    USAGE_OUTPUT_BLOCKS,
    USAGE_VOLUNTARY_SWITCHES,
    USAGE_INVOLUNTARY_SWITCHES,
    USAGE_COUNTER_COUNT,
};

// See threads/attached_state.h.
struct attached_state {
    _Atomic bool is_attached;
    bool tracks_usage;
    struct rseq_registration rseq;
    _Atomic long usage[USAGE_COUNTER_COUNT];
    long m_usage[USAGE_COUNTER_COUNT]; // the M's counters when `usage` was last updated
};

// The arguments of PR_SET_SYSCALL_USER_DISPATCH.
struct user_dispatch {
    bool is_enabled;
    uintptr_t allowed_start, allowed_length; // the range may wrap around
    uintptr_t selector;
};

// Recorded as its XOR with the policy of the process at activation, so that zero stands for that policy.
struct memory_policy {
    uint64_t mode, nodes;
};

// Rarely used per-thread state. It is allocated on first use and freed when the thread exits.
struct thread_extra {
    char name[THREAD_NAME_BYTES];
    bool has_name;                     // otherwise the name is threads.default_name
    bool has_saved_mask;               // the current syscall has a temporary signal mask
    bool mirrors_mask;                 // the signal mask of its locked M follows the thread's
    _Atomic bool is_polling_in_kernel; // in a syscall that may read or poll a signalfd
    int child_pids[4];                 // children not yet reaped; -1 marks an overflow
    uint64_t saved_mask;
    struct list_node signalfd_node; // see signals/signalfd_waiters.h
    struct thread *signalfd_user;   // the thread itself once `signalfd_node` is linked
    _Atomic uint64_t timer_signals; // signals of timers that target this thread
    // Signals that may be unblocked only for sigtimedwait, so other threads must not run their default
    // action.
    _Atomic uint64_t sigwait_history;
    _Atomic uint64_t sigwait_set;     // the set of the current sigtimedwait
    struct list_node *queued_signals; // the siginfo of each signal in `pending_signals`
    stack_t signal_stack;
    struct attached_state attached_state;
    struct user_dispatch user_dispatch;
    uint8_t futex_priority;   // at its latest wait for a priority-inheritance futex
    _Atomic bool was_boosted; // see futex/priority_boost.h
    const struct seccomp_filter *filter;
    struct memory_policy memory_policy; // valid while the thread has LOCK_MEMORY_POLICY
    uint64_t timer_slack_ns;            // if 0, that of the G, which is limited to 32 bits
    uint64_t default_timer_slack_ns;    // 0 until the thread's slack is first set
};

// A dequeued signal, which is delivered to the M's G before that G is switched out.
struct claimed_signal {
    bool is_present;
    bool is_fault; // cannot be blocked or ignored
    siginfo_t info;
    struct fault_details fault;
    uintptr_t handler, restorer; // the action, once it has been looked up
    uint64_t flags, mask;
};

// The shims' per-M state.
struct m_shim_state {
    const struct seccomp_filter *_Atomic filter;
    struct attached_state *attached_state;
    struct claimed_signal claimed_signal;
    _Atomic bool has_exported_signals; // its G's signals are queued in the kernel
    _Atomic bool has_directed_signal;  // a signal that the kernel sent to a locked M
    bool was_single_stepping;          // before the syscall in `passthrough_number`
    uint16_t passthrough_number;       // a syscall that runs in place with dispatch off, or 0
    _Atomic int forking_tid;           // of its G while that forks, or else 0
    uint32_t supervised_call;          // its number plus 1; see seccomp_set_supervised_call
    siginfo_t directed_signal;
    _Atomic int64_t alarm_time;        // see forward/call_alarm.h; 0 if it is disarmed
    _Atomic uint32_t pi_proxy_word;    // see futex/priority_boost.h
    _Atomic uint32_t group_state_hash; // of a locked M; see threads/thread_groups.c
    struct fault_sampler {
        uint16_t burst_count;
        uint32_t exit_count; // since `burst_count` changed
        int64_t next_sample_time;
    } fault_sampler; // see memory/stack_usage.h
};
_Static_assert(sizeof(struct m_shim_state) <= M_USER_DATA_BYTES,
               "struct m_shim_state exceeds M_USER_DATA_BYTES");

static inline struct m_shim_state *m_get_shim_state(const struct m *m) {
    return m_get_user_data(m);
}

struct fd_call_state {
    struct poll_waiter waiter;
    struct fd_entry *entry;
    uint32_t bytes_done;
    uint16_t control_size; // see io/received_control.h
    uint8_t probe_state;   // see io/timeout_probe.h
    uint8_t batch_state;   // see io/message_batch.c
};

struct thread {
    struct g g;
    syscall_handler *resume; // the continuation of a syscall that is waiting, or NULL
    int64_t deadline;
    _Atomic uint64_t blocked_signals, pending_signals;
    uint32_t *clear_tid;
    void *robust_list;
    struct thread_extra *_Atomic extra;
    int tid;
    struct lock lock; // protects the signal state and `extra`, and prevents exit
    _Atomic bool is_alive;
    uint8_t deadline_clock : 4;
    bool is_creating_thread : 1;  // it is inside pthread_create
    bool uses_shared_mutexes : 1; // see robust_enable_shared_mutexes
    uint8_t notifier_wait_count;  // see thread_note_notification
    uint8_t pollset_count;        // see io/pollset.c
    uint16_t fault_burst_count;   // see memory/stack_usage.h
    uint8_t starving_wait_count;  // see futex/futex.c
    union {
        struct waiter futex;
        struct fd_call_state io;
        struct {
            void *items;
            uint32_t count;
        } array;
        struct {
            int child_tid;
            struct thread **shared_slot; // to restore when the child has exited, or NULL
        } vfork;
    } wait;
};
_Static_assert(sizeof(struct thread) <= G_SLOT_BYTES, "a thread fits its slot");

// The thread writes to a pipe or an eventfd, which usually wakes another. It counts as a notifier for its
// next few waits in epoll.
static inline void thread_note_notification(struct thread *t) {
    enum { NOTIFIER_WAIT_COUNT = 15 };
    t->notifier_wait_count = NOTIFIER_WAIT_COUNT;
    sched_note_notification(load_relaxed(&t->g.m));
}

enum { THREAD_COUNT_SHARDS = 16 };

// Each M counts in one shard. The counters only increase, modulo 2^32.
struct thread_counts {
    struct thread_count_shard {
        _Atomic uint32_t created CACHE_ALIGNED;
        _Atomic uint32_t exited;
    } shards[THREAD_COUNT_SHARDS];
};

// Reads the exits first, so the result is never too low, and is exact if no thread starts or exits meanwhile.
static inline uint32_t thread_counts_get_live(const struct thread_counts *counts) {
    uint32_t live_count = 0;
    for (size_t i = 0; i < THREAD_COUNT_SHARDS; i++)
        live_count -= counts->shards[i].exited;
    for (size_t i = 0; i < THREAD_COUNT_SHARDS; i++)
        live_count += counts->shards[i].created;
    return (uint32_t)MAX((int32_t)live_count, 0); // a copy of `counts` may be inconsistent
}

struct threads {
    struct thread *main;
    int32_t slot_offset;        // of the TLS slot through which the syscall entry finds the thread
    _Atomic uint32_t max_count; // see threads_update_limit
    uint64_t default_nproc_limit;
    uint64_t main_timer_slack_ns; // the main thread's default
    char default_name[THREAD_NAME_BYTES];
    _Atomic bool is_initialized, has_last_thread_exited;
    struct thread_counts counts;
};
extern struct threads threads;

static inline uint32_t threads_get_live_count(void) {
    return thread_counts_get_live(&threads.counts);
}

// Call before the new thread can run.
void threads_count_creation(const struct m *self);

// Call after clearing the thread's `is_alive`. Returns true, for one caller only, if no thread remains.
bool threads_count_exit(const struct m *self);

static inline struct thread *thread_from_g(struct g *g) {
    return (struct thread *)g;
}

static inline struct m *thread_get_m(const struct thread *t) {
    return load_relaxed(&t->g.m);
}

static inline struct frame *thread_get_frame(const struct thread *t) {
    return context_get_frame((struct context *)&t->g.context);
}

// Whether the running thread is locked and has migrated to its locked M.
static inline bool thread_is_on_locked_m(const struct thread *t) {
    return load_relaxed(&t->g.locked_m) == thread_get_m(t);
}

static inline struct thread **thread_get_tls_slot(uintptr_t thread_pointer) {
    return (struct thread **)(thread_pointer + (uintptr_t)(intptr_t)threads.slot_offset);
}

// Returns the TLS slot at the saved thread pointer of `t` if it refers to `t`, and otherwise NULL.
struct thread **thread_find_tls_slot(const struct thread *t);

// Call before any code runs with a thread pointer that is not glibc's, and so has no TLS slot.
void threads_note_foreign_tls(void);

// Not PER_PROCESS, because a fork child inherits its thread pointer.
extern _Atomic bool threads_have_foreign_tls;

// Initializes `t` from the state of the calling kernel thread.
void thread_init_main(struct thread *t, int32_t slot_offset);

// Call after RLIMIT_NPROC or the user id may have changed. The limit applies to Gs only if it is lower than
// the kernel's default, which is sized for kernel threads.
void threads_update_limit(void);
void threads_read_limit(void); // at activation; also reads that default

// Returns a thread that has a tid but is not yet alive, or NULL if allocation fails.
struct thread *thread_alloc(struct m *m);
void thread_free(struct m *m, struct thread *t);

// Requires `t->lock` unless `t` is the running thread. Returns NULL if allocation fails.
struct thread_extra *thread_ensure_extra(struct thread *t);

// Returns the live thread with its lock held, or NULL.
struct thread *thread_lock_by_tid(int tid);
bool thread_exists(int tid);

// Does not acquire the thread's lock, so the thread may exit at any time.
struct thread *thread_find_by_tid(int tid);

// Returns the live thread after `t` in slot order, or the first if `t` is NULL. It may exit at any time.
struct thread *thread_get_next(const struct thread *t);

// Returns the tid of a kernel thread that has the scheduling state and credentials of `t`.
int thread_get_kernel_tid(const struct thread *t);

// Returns the tid of the thread that is locked to the M `kernel_tid`, or `kernel_tid` if there is none.
int tid_from_kernel_tid(int kernel_tid);

const char *thread_get_name(const struct thread *t);

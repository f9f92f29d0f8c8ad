// M: a kernel thread. This module starts and ends Ms. Each sub-structure of `struct m` belongs to the module
// that its comment names.
#pragma once

#include "runtime/core/heuristic.h"
#include "runtime/runtime.h"

struct group;
struct p;

// kthread/ipi.h
struct m_ipi {
    _Atomic uint32_t state;         // enum m_state
    bool was_received;              // during the latest handoff_call
    _Atomic bool has_used_fallback; // IPI_FALLBACK_SIGNAL has been sent to it
    _Atomic uint32_t received_count;
    _Atomic uint32_t resender_count; // threads in ipi_resend
    uint32_t checked_count;          // `received_count` when sysmon last saw an IPI pending
    uint32_t stalled_check_count;    // consecutive checks that saw that same IPI
};

// kthread/m_sleep.h
struct m_sleep {
    _Atomic uint32_t wakeup_futex; // enum wakeup_state
    _Atomic int64_t woken_at;      // when m_wake last made a futex call for it
    uint32_t timer_slack_ns;       // of the kernel thread
    long voluntary_switch_count;   // the kernel's count at the latest query, plus the M's sleeps since
};

// kthread/remote_call.h
struct m_remote_calls {
    struct remote_call *_Atomic stacks[REMOTE_CALL_CONTEXT_COUNT];
    struct remote_call broadcast; // protected by the M table lock
};

// kthread/syscall_proxy.h
struct m_proxy {
    _Atomic bool is_enabled;
    _Atomic bool needs_polling;
    bool is_in_request;
};

// kthread/cpu_pin.h
struct m_pin {
    struct lock lock;
    _Atomic bool was_used;         // since sysmon's previous scan
    _Atomic uint32_t cpu_plus_one; // 0 unless it is pinned
    uint64_t saved_affinity[16];
};

// sched/p.h
struct m_ownership {
    struct p *_Atomic p;
    _Atomic uint32_t requests; // enum m_request
    _Atomic bool is_using_p;
    bool is_spinning;
    _Atomic int64_t stolen_at; // see REQUEST_EAGER_WAKE
    struct p *last_p;          // the P that it has or last had
};

// sched/turn.h
struct m_turn {
    uint32_t switches_until_clock;       // 0 sends the next switch down the slow path
    bool wakes_eagerly;                  // the running G is expected to keep running after it wakes another
    bool is_clock_current;               // `clock_ns` was read at the end of the turn that has just ended
    bool has_vacated;                    // the first M has just passed on its G, and must not take it back
    struct g *unfenced_g;                // parked by g_park_under_lock, and not yet rechecked
    struct g *chosen_g;                  // runs next, and is in no queue
    _Atomic int64_t clock_ns;            // when the current batch of turns began
    _Atomic uint64_t clock_switch_count; // the P's switch count at that time
    int64_t first_wake_at;               // in the current turn, or 0
    int64_t average_turn_ns;
    int64_t kernel_yield_at;
    uint32_t yield_count;    // since `clock_ns`
    uint32_t runnable_count; // of the Gs that shared the P when the batch began
};

// sched/cpu_time.h
struct m_cpu_time {
    _Atomic int64_t charged_until; // monotonic
    _Atomic int64_t charged_ns;    // the part of the kernel thread's CPU time that has been accounted for
    _Atomic int64_t read_at;       // when its CPU clock was last read
};

// sched/detach.h
struct m_detach {
    struct m *_Atomic *slot;
    struct m *_Atomic *granted_slot;        // by sysmon, together with REQUEST_P_RETAKEN
    int64_t blocked_cpu_ns, rotated_cpu_ns; // private to sysmon/rotation.c
    int64_t runnable_key;                   // private to sysmon/run_state.c
};

// sched/dedicated_m.h and sched/locked_m.h
struct m_dedicated {
    struct g *_Atomic locked_g;
    _Atomic uint32_t lock_reasons;
    struct g *reserved_g;
    int64_t deadline;
    _Atomic bool is_g_ready;
    bool has_reservation_expired;
};

// sched/locked_m.h: by the bit index of each lock reason, the number of the syscall that added it, or -1.
struct lock_calls {
    int32_t numbers[LOCK_REASON_COUNT];
};

// sched/spare.h
struct m_spare {
    _Atomic uintptr_t assignment;
    struct p *_Atomic home_p;         // the idle P whose timers it waits for
    _Atomic int64_t deadline;         // of that wait
    _Atomic bool is_polling;          // it waits in the poller
    _Atomic bool is_spinning;         // see sched/spare_spin.h
    _Atomic bool uses_poller_fd;      // see sched/netpoll.h
    _Atomic bool is_listed;           // written under the group's spare lock
    _Atomic uint32_t available_at_ms; // by clock_coarse_ms
    struct list_node node;
};

// sched/spare_spin.h
struct m_spare_spin {
    int64_t began_at;
    int64_t average_wait_ns[2]; // 0 until the first wait
    bool was_handed_p;          // its previous wait ended with a hand-off
};

// sched/lock_backoff.c
struct m_contention {
    const void *address;
    int64_t collided_at, pause_ns;
};

// sched/handoff.h
struct m_call {
    _Atomic long number; // of the latest handoff_call
    _Atomic uint32_t count;
    _Atomic int64_t began_at;  // 0 unless the call is being timed
    _Atomic bool must_vacate;  // sysmon has asked the current G to vacate the M
    uint32_t vacated_at_count; // `count` when sysmon last did so
};

// sysmon/cpu_sampler.c
struct m_cpu_sample {
    int tid; // of the kernel thread that the other members describe, or 0
    int timer_id_plus_one;
    int64_t start_cpu_ns;      // its CPU clock when sampling began
    _Atomic int64_t missed_ns; // used before the timer was created, and not yet charged
};

struct m {
    void *pool_link;
    uintptr_t stack_top;
    struct g *_Atomic g; // stale between a switch-out and the next sched_next
    struct control loaded;
    struct m_ownership ownership;
    struct group *_Atomic group;
    struct m_turn turn;
    struct m_dedicated dedicated;
    struct m_ipi ipi;
    struct m_call call;
    struct m_proxy proxy;
    struct m_cpu_time cpu_time;
    struct m_detach detach;
    struct m_contention contention;
    struct m_spare_spin spare_spin;
    uint64_t started_g_count;
    uint64_t heuristic_counts[HEURISTIC_COUNT];
    struct trace_block *trace_block;

    struct m_spare spare CACHE_ALIGNED;
    struct m_sleep sleep;
    struct m_remote_calls remote_calls;
    struct m_pin pin;
    struct lock_calls lock_calls;
    struct m_cpu_sample cpu_sample;

    // Protected by the M table lock.
    _Atomic uint8_t role;
    _Atomic bool is_permanent;
    _Atomic bool must_exit;
    int tid;
    _Atomic int clear_tid; // the kernel zeroes it when the thread has exited
    uint32_t id;
    char *stacks;
    void (*service_function)(struct m *m);
    struct m *next;
    struct list_node dead_node;

    _Alignas(16) char user_data[M_USER_DATA_BYTES];
};

struct m_table {
    struct lock lock;      // held while an M starts or exits
    struct m *_Atomic all; // dead ones too
    struct m *first;
    struct list_node *dead;
    _Atomic uint32_t shared_count;     // of Ms with the role M_SHARED
    _Atomic uint32_t max_shared_count; // 0 is no limit
    _Atomic uint32_t failed_at_ms;     // when the kernel last refused a new M, or 0
    bool was_clone_invalid;
    uint32_t next_id;
    _Atomic uint64_t started_count;
};
extern struct m_table m_table;
extern struct runtime_hooks runtime_hooks;

// Makes the calling thread the first M. Returns NULL if there is no memory.
struct m *m_adopt_caller(void);

struct m_config {
    enum m_role role;
    void (*service_function)(struct m *m); // for M_SERVICE
    struct group *group;
    uintptr_t assignment;         // for M_SHARED; see sched/spare.h
    struct g *locked_g;           // for M_LOCKED
    uint32_t lock_reasons;        // for M_LOCKED
    unsigned long unshared_flags; // those of M_CLONE_FLAGS to leave out
};

// Starts an M that inherits the kernel state of `self`. Returns NULL at the limit on shared Ms, or if the
// kernel refuses.
struct m *m_clone(struct m *self, const struct m_config *config);

// Whether m_clone is worth trying for a shared M: the limit allows one, and the kernel has not just refused
// one.
bool m_can_start_shared(void);
bool m_was_recently_refused(void);

void m_set_role(struct m *m, enum m_role role);

_Noreturn void m_exit(struct m *self);

// Waits until the kernel has released the thread of an M that is exiting.
void m_wait_until_reaped(struct m *m);

// Sets `must_exit` of a service M, whose function must then return, and waits until it is reaped.
void m_stop_service(struct m *m);

// Releases the stacks of Ms that have exited. Returns true if some are still exiting.
bool m_trim(void);

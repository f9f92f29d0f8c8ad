// Reads the state of Gs, Ms and Ps, in this process or in another. Other C files in preload/ use these
// snapshots, and do not access struct m or struct p.
//
// No lock is taken, so a deadlocked process can be read and a running one is not delayed. The structures are
// never unmapped, so a race can only yield a stale value.
#pragma once

#include "preload/inspect/debug_descriptor.h"
#include "runtime/core/stats.h"
#include "syscall_shims/core/thread.h"

struct state_reader {
    // If `source` is unreadable, zeroes `destination` and returns false.
    bool (*read)(void *destination, const void *source, size_t size);
    const struct debug_descriptor *descriptor; // a local copy; its pointers refer to the inspected process
};

// Reads the calling process. Only the library defines it.
extern const struct state_reader local_state_reader;

#define READ_STATE(reader, destination, source) \
    (reader)->read((void *)(destination), (const void *)(source), sizeof(__typeof__(*(destination))))

// Whether `descriptor` lists the same structure layout as this build.
bool state_layout_matches(const struct debug_descriptor *descriptor);

// Makes a syscall, because a vDSO fallback would raise SIGSYS, which is fatal while signals are blocked.
int64_t read_kernel_clock(clockid_t clock);

// Gs

enum g_state { G_RUNNING, G_RUNNABLE, G_SYSCALL, G_WAITING, G_STATE_COUNT };

// Why a G is locked.
struct lock_causes {
    uint32_t reasons;
    int32_t calls[LOCK_REASON_COUNT]; // as in struct lock_calls; valid for the bits of `reasons`
};

struct goroutine {
    const struct thread *address;
    struct thread thread;
    enum g_state state;
    struct lock_causes lock;
};

struct thread_name {
    char text[THREAD_NAME_BYTES + 1];
};

// Returns false if `address` holds no live thread.
bool state_read_goroutine(const struct state_reader *reader, const struct thread *address,
                          struct goroutine *goroutine);

// Reads the first live thread at or after index `*slot`, and advances `*slot` past it. Returns false if there
// is none.
bool state_read_next_goroutine(const struct state_reader *reader, uint32_t *slot,
                               struct goroutine *goroutine);

struct thread_name state_read_thread_name(const struct state_reader *reader, const struct thread *thread);

// Ms

struct m_snapshot {
    int tid;
    bool is_in_syscall, is_dead;
    int64_t charged_cpu_ns; // the part of its CPU time that has been charged to Gs
    int64_t charged_until;  // the monotonic time of the latest charge
    uintptr_t stack_bottom,
        stack_top;                // the signal stack is the lower half, and the scheduler stack the upper
    const bool *interrupted_flag; // the address of the flag that m_was_interrupted returns
};

struct m_counts {
    uint64_t live, shared, locked, service, spare;
    uint64_t locked_with_g; // excludes locked Ms that are exiting
    uint64_t started;
    uint64_t gs_started;
    uint64_t heuristic_uses[HEURISTIC_COUNT];
};

// Returns false if `address` is unreadable.
bool state_read_m(const struct state_reader *reader, const struct m *address, struct m_snapshot *snapshot);

struct m_counts state_count_ms(const struct state_reader *reader);

// Ps

struct scheduler_snapshot {
    uint32_t group_count, idle_p_count;
    uint32_t p_count;           // set by summary_collect
    uint32_t allocated_p_count; // includes retired Ps
    uint32_t spinning_m_count;
    uint32_t m_id_limit; // above the id of every M
    uint64_t global_queue_length, preempted_queue_length;
};

struct p_snapshot {
    bool is_active; // within its group's P count
    const char *state_name;
    uint64_t queue_length, switches, steals, preemptions, handoffs, detaches;
    uint64_t detached_m_count; // of the Ms that hold its detach slots
    uint64_t busy_ns;          // the time for which its M and those Ms have run Gs
};

struct scheduler_snapshot state_read_scheduler(const struct state_reader *reader);

// `id` must be below `allocated_p_count`.
struct p_snapshot state_read_p(const struct state_reader *reader, uint32_t id);
void state_add_p_stats(const struct state_reader *reader, uint32_t id, struct stats *total);
void state_add_p_handoff_latency(const struct state_reader *reader, uint32_t id, struct histogram *total);

// The percentage of the `elapsed_ns` since `previous` for which the P was busy.
uint64_t p_snapshot_get_load_percent(const struct p_snapshot *current, const struct p_snapshot *previous,
                                     uint64_t elapsed_ns);

#include "preload/inspect/state_reader.h"

#include <string.h>

#include "preload/inspect/debug_layout.h"
#include "runtime/sched/spare.h"

// The kernel's PID_MAX_LIMIT. It bounds the walk of a corrupted M list.
enum { MAX_M_LIST_LENGTH = 1 << 22 };

bool state_layout_matches(const struct debug_descriptor *descriptor) {
    static const uint32_t expected[ARRAY_SIZE(descriptor->layout)] = {DEBUG_LAYOUT};
    return !memcmp(descriptor->layout, expected, sizeof expected);
}

int64_t read_kernel_clock(clockid_t clock) {
    struct timespec time = {0};
    SYS(clock_gettime, clock, &time);
    return time_from_spec(time);
}

static enum g_state read_g_state(const struct state_reader *reader, const struct g *g) {
    const struct m *m = g->m;
    if (!m)
        return g_is_waiting(g) ? G_WAITING : G_RUNNABLE;
    uint32_t m_state;
    READ_STATE(reader, &m_state, &m->ipi.state);
    return m_state & M_STATE_IN_SYSCALL ? G_SYSCALL : G_RUNNING;
}

bool state_read_goroutine(const struct state_reader *reader, const struct thread *address,
                          struct goroutine *goroutine) {
    const struct thread *thread = &goroutine->thread;
    READ_STATE(reader, &goroutine->thread, address);
    if (!thread->is_alive)
        return false;
    const struct m *locked_m = thread->g.locked_m;
    goroutine->address = address;
    goroutine->state = read_g_state(reader, &thread->g);
    goroutine->lock.reasons = 0;
    if (locked_m) {
        READ_STATE(reader, &goroutine->lock.reasons, &locked_m->dedicated.lock_reasons);
        READ_STATE(reader, &goroutine->lock.calls, &locked_m->lock_calls);
    }
    return true;
}

bool state_read_next_goroutine(const struct state_reader *reader, uint32_t *slot,
                               struct goroutine *goroutine) {
    struct g_table table;
    READ_STATE(reader, &table, reader->descriptor->g_table);
    while (*slot / G_SLAB_SLOTS < table.slab_count && *slot < G_SLOT_LIMIT) {
        struct g_slab slab;
        READ_STATE(reader, &slab, &table.slabs[*slot / G_SLAB_SLOTS]);
        size_t index = (*slot)++ % G_SLAB_SLOTS;
        // Reading a free slot could fault in a page that has been released to the kernel.
        if (slab.resident && !(slab.free >> index & 1) &&
            state_read_goroutine(reader, (const struct thread *)(slab.slots + index * G_SLOT_BYTES),
                                 goroutine))
            return true;
    }
    return false;
}

struct thread_name state_read_thread_name(const struct state_reader *reader, const struct thread *thread) {
    const struct thread_extra *extra = thread->extra;
    bool has_name = false;
    if (extra)
        READ_STATE(reader, &has_name, &extra->has_name);
    struct thread_name name = {0};
    reader->read(name.text, has_name ? extra->name : reader->descriptor->threads->default_name,
                 THREAD_NAME_BYTES);
    return name;
}

bool state_read_m(const struct state_reader *reader, const struct m *address, struct m_snapshot *snapshot) {
    struct m m;
    bool is_readable = READ_STATE(reader, &m, address);
    *snapshot = (struct m_snapshot){
        .tid = m.tid,
        .is_in_syscall = m.ipi.state & M_STATE_IN_SYSCALL,
        .is_dead = m.ipi.state & M_STATE_DEAD,
        .charged_cpu_ns = m.cpu_time.charged_ns,
        .charged_until = m.cpu_time.charged_until,
        .stack_bottom = (uintptr_t)m.stacks,
        .stack_top = m.stack_top,
        .interrupted_flag = &address->ipi.was_received,
    };
    return is_readable;
}

struct m_counts state_count_ms(const struct state_reader *reader) {
    struct m_counts counts = {0};
    struct m_table table;
    READ_STATE(reader, &table, reader->descriptor->m_table);
    counts.started = table.started_count;
    const struct m *next = table.all;
    for (unsigned i = 0; next && i < MAX_M_LIST_LENGTH; i++) {
        struct m m;
        READ_STATE(reader, &m, next);
        next = m.next;
        counts.live += m.role != M_DEAD;
        counts.shared += m.role == M_SHARED;
        counts.locked += m.role == M_LOCKED;
        counts.locked_with_g += m.role == M_LOCKED && !m.must_exit;
        counts.service += m.role == M_SERVICE;
        counts.spare += m.role == M_SHARED && spare_is_available_value(m.spare.assignment);
        counts.gs_started += m.started_g_count;
        for (enum heuristic heuristic = 0; heuristic < HEURISTIC_COUNT; heuristic++)
            counts.heuristic_uses[heuristic] += m.heuristic_counts[heuristic];
    }
    return counts;
}

struct scheduler_snapshot state_read_scheduler(const struct state_reader *reader) {
    struct group_table groups;
    struct scheduler_snapshot snapshot = {0};
    READ_STATE(reader, &groups, reader->descriptor->group_table);
    READ_STATE(reader, &snapshot.m_id_limit, &reader->descriptor->m_table->next_id);
    snapshot.allocated_p_count = MIN(groups.total_p_count, MAX_P_COUNT);
    snapshot.group_count = MIN(groups.group_count, MAX_GROUP_COUNT);
    for (uint32_t i = 0; i < snapshot.group_count; i++) {
        struct group group;
        READ_STATE(reader, &group, groups.groups[i]);
        snapshot.idle_p_count += (uint32_t)MAX(group.idle.p_count, 0);
        snapshot.spinning_m_count += (uint32_t)MAX(group.idle.spinning_count, 0);
        snapshot.global_queue_length += group.global.count;
        snapshot.preempted_queue_length += group.preempted.count;
    }
    return snapshot;
}

static const char *get_p_state_name(unsigned state) {
    static const char names[][8] = {
        [P_RETIRED] = "retired", [P_IDLE] = "idle", [P_GIVEN] = "waking", [P_RUNNING] = "running"};
    return state < ARRAY_SIZE(names) ? names[state] : "unknown";
}

// A P is too large to copy whole onto a small stack of the program's. The comma removes _Atomic from the
// type.
#define READ_MEMBER(reader, address, member) \
    ({ \
        __typeof__((void)0, (address)->member) value_; \
        READ_STATE(reader, &value_, &(address)->member); \
        value_; \
    })

static const struct p *read_p_address(const struct state_reader *reader, uint32_t id) {
    const struct p *address;
    reader->read(&address, READ_MEMBER(reader, reader->descriptor->group_table, all_ps) + id, sizeof(void *));
    return address;
}

// The time for which the M has run its G since that was last charged.
static uint64_t read_uncharged_ns(const struct state_reader *reader, const struct m *m, int64_t now) {
    const struct g *g = m ? READ_MEMBER(reader, m, g) : NULL;
    if (!g || READ_MEMBER(reader, g, m) != m || READ_MEMBER(reader, m, ipi.state) & M_STATE_IN_SYSCALL)
        return 0;
    int64_t uncharged_ns = now - READ_MEMBER(reader, m, cpu_time.charged_until);
    return (uint64_t)MAX(uncharged_ns, 0);
}

struct p_snapshot state_read_p(const struct state_reader *reader, uint32_t id) {
    const struct p *p = read_p_address(reader, id);
    int64_t now = read_kernel_clock(CLOCK_MONOTONIC);
    const struct group *group = READ_MEMBER(reader, p, group);
    struct p_snapshot snapshot = {
        .is_active = READ_MEMBER(reader, p, index) < READ_MEMBER(reader, group, p_count),
        .state_name = get_p_state_name(READ_MEMBER(reader, p, state)),
        .queue_length = READ_MEMBER(reader, p, inbox.count) + !!READ_MEMBER(reader, p, runq.next),
        .switches = READ_MEMBER(reader, p, switch_count),
        .steals = READ_MEMBER(reader, p, steal_count) + READ_MEMBER(reader, p, stolen_next_count),
        .preemptions = READ_MEMBER(reader, p, preemption_count),
        .handoffs = READ_MEMBER(reader, p, handoff_count),
        .detaches = READ_MEMBER(reader, p, detach_count),
        .busy_ns = (uint64_t)READ_MEMBER(reader, p, busy_ns) +
                   read_uncharged_ns(reader, READ_MEMBER(reader, p, m), now),
    };
    for (enum ring_index ring = 0; ring < RING_COUNT; ring++) {
        // The head and the tail are not read atomically, so their difference may be out of range.
        const struct ring_indexes indexes = READ_MEMBER(reader, p, runq.rings[ring]);
        uint32_t length = indexes.tail - indexes.head;
        snapshot.queue_length += length <= RING_SLOT_COUNT ? length : 0;
    }
    for (uint32_t i = 0; i < DETACH_SLOTS_PER_P; i++) {
        const struct m *m = READ_MEMBER(reader, p, detach_slots[i]);
        snapshot.detached_m_count += m != NULL;
        snapshot.busy_ns += read_uncharged_ns(reader, m, now);
    }
    return snapshot;
}

static void add_counters(const struct state_reader *reader, _Atomic uint64_t *totals,
                         const _Atomic uint64_t *address, size_t count) {
    uint64_t chunk[16];
    for (size_t done = 0; done < count; done += ARRAY_SIZE(chunk)) {
        size_t chunk_count = MIN(count - done, ARRAY_SIZE(chunk));
        reader->read(chunk, address + done, chunk_count * sizeof *chunk);
        for (size_t i = 0; i < chunk_count; i++)
            store_relaxed(&totals[done + i], load_relaxed(&totals[done + i]) + chunk[i]);
    }
}

void state_add_p_handoff_latency(const struct state_reader *reader, uint32_t id, struct histogram *total) {
    add_counters(reader, total->counts, read_p_address(reader, id)->stats.handoff_latency.counts,
                 HISTOGRAM_BUCKETS);
}

void state_add_p_stats(const struct state_reader *reader, uint32_t id, struct stats *total) {
    const struct stats *address = &read_p_address(reader, id)->stats;
    add_counters(reader, total->handoffs, address->handoffs, STATS_SYSCALLS);
    add_counters(reader, total->run_queue_delay.counts, address->run_queue_delay.counts, HISTOGRAM_BUCKETS);
    state_add_p_handoff_latency(reader, id, &total->handoff_latency);
}

uint64_t p_snapshot_get_load_percent(const struct p_snapshot *current, const struct p_snapshot *previous,
                                     uint64_t elapsed_ns) {
    uint64_t busy_ns = current->busy_ns - MIN(previous->busy_ns, current->busy_ns);
    return MIN(100 * busy_ns / MAX(elapsed_ns, 1), 100);
}

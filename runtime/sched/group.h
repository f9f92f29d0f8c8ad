// A scheduling group: a set of Ps, and the Gs and Ms that use them. All the Ms of a group have the same
// kernel state (affinity, priority and so on), and its Gs run on no others. Most processes have only the
// default group.
#pragma once

#include "runtime/sched/p.h"

enum { MAX_POLLING_M_COUNT = 2 };

// What an idle M checks on behalf of wakers that wake no P; see idle.h.
enum watch_mode { WATCH_NOTHING, WATCH_RUN_NEXT, WATCH_ALL_QUEUES };

// See handoff_must_leave_first_m.
enum first_m_use {
    FIRST_M_SHARED,
    FIRST_M_RESERVED, // a G has had to leave it, so it is the last spare to be chosen
    FIRST_M_NEEDED,   // there was no other M to go to
};

struct group {
    struct p **ps;
    _Atomic uint32_t allocated_p_count;
    _Atomic uint32_t p_count;            // the Ps from this index on are retired, or are about to be
    _Atomic uint32_t cpu_count;          // the CPUs that its Ms may use, as of sysmon's latest check
    _Atomic bool is_saturated;           // see policy_is_saturated
    _Atomic bool is_out_of_slots;        // see detach.h
    _Atomic bool is_polling_m_requested; // see spare_wake_to_poll
    uint8_t index;
    struct m *spawner;

    // idle.h
    struct {
        _Atomic int32_t p_count;
        _Atomic int32_t spinning_count;
        _Atomic uint8_t watch_mode;
        _Atomic uint64_t p_bitmap[MAX_P_COUNT / 64];
    } idle CACHE_ALIGNED;

    _Atomic int64_t watched_ns CACHE_ALIGNED; // by the watcher, since a waker last stalled

    // netpoll.h
    _Atomic uint32_t polling_m_count CACHE_ALIGNED;

    _Atomic bool is_poller_watched;                // by the watcher, so that no M waits in it
    _Atomic bool has_spinning_spare CACHE_ALIGNED; // spare_spin.h

    // spare.h
    struct {
        struct lock lock;
        struct list_node *list;
        _Atomic uint32_t listed_count;
    } spares CACHE_ALIGNED;

    struct shared_queue global;        // overflow from the Ps' rings
    struct shared_queue preempted;     // Gs with long turns that wait for a detach slot or a P
    struct shared_queue pending_wakes; // see dedicated_m_wake_all

    // Private to sysmon.
    int64_t average_queue_length CACHE_ALIGNED; // in sixteenths
    int64_t sampled_at, rotated_at;
};

struct group_table {
    struct group *groups[MAX_GROUP_COUNT];
    _Atomic uint32_t group_count;
    _Atomic uint32_t requested_p_count; // by the user, or 0
    _Atomic uint8_t first_m_use;
    struct p **all_ps; // by id
    _Atomic uint32_t total_p_count;
};
extern struct group_table group_table;

static inline struct group *group_get_for_g(const struct g *g) {
    return group_table.groups[load_relaxed(&g->group_index)];
}

static inline uint32_t group_get_p_count(const struct group *group) {
    return load_relaxed(&group->p_count);
}

// Whether a G may run on an M that has no P. A P count that the user has chosen limits the running threads.
static inline bool group_allows_detach(void) {
    return !load_relaxed(&group_table.requested_p_count);
}

// Whether Gs with long turns run detached. Otherwise they run on the Ps, and are preempted by signal.
static inline bool group_detaches_long_gs(const struct group *group) {
    return group_allows_detach() && !load_relaxed(&group->is_saturated);
}

// Whether a P can take a G from the preempted queue. Without a free slot, only detached Ms serve that queue.
static inline bool group_is_preempted_queue_ready(const struct group *group) {
    return shared_queue_get_length(&group->preempted) &&
           !(load_relaxed(&group->is_out_of_slots) && group_detaches_long_gs(group));
}

static inline bool group_has_shared_work(const struct group *group) {
    return shared_queue_get_length(&group->global) || group_is_preempted_queue_ready(group);
}

// Whether the owner of `p` has a G to run.
static inline bool p_has_work(const struct p *p) {
    return runq_has_work(&p->runq) || shared_queue_get_length(&p->inbox) || group_has_shared_work(p->group);
}

// Whether an idle P could find a G to run, other than in a run-next slot.
bool group_has_stealable_work(const struct group *group);

// The P of `group` on which an M that has none queues Gs and timers.
struct p *group_get_nearest_p(const struct group *group, const struct m *self);

// Starts an M of `group` by way of its spawner, or directly if `self` has the same kernel state.
struct m *group_start_m(struct m *self, struct group *group, struct m_config config);

// Creates a group whose Ms have the kernel state of `self`, with one idle P. Returns NULL and sets `error` if
// it cannot.
struct group *group_create(struct m *self, struct runtime_error *error);

// Sets the P count of every group from its `cpu_count` and the requested count.
void group_resize_all(struct m *self);

// For an M whose P has an index beyond the P count. Returns false if the count has grown again.
bool group_retire_p(struct m *self);

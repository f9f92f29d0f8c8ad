#include "syscall_shims/threads/thread_groups.h"

#include <string.h>

#include "syscall_shims/core/scheduling_state.h"
#include "syscall_shims/seccomp/filter_state.h"

// The state that only a kernel thread itself can read, and which is therefore recorded when it changes.
struct recorded_state {
    struct memory_policy memory_policy;
    uint64_t has_set_no_new_privs;
};

struct group_state {
    struct scheduling_state scheduling;
    struct recorded_state recorded;
    uint32_t reasons; // those that the other members account for; the thread may be adding another
};

static PER_PROCESS_WRITTEN struct {
    struct lock lock; // serializes the creation of groups
    _Atomic uint32_t created_count;
    struct {
        struct recorded_state recorded;
        uint32_t hash; // of its state at creation; unused for group 0
    } groups[MAX_GROUP_COUNT];
} registry;

static uint32_t hash_state(const struct group_state *state) {
    uint64_t hash = 0;
    for (size_t offset = 0; offset < offsetof(struct group_state, reasons); offset += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)state + offset, sizeof word);
        hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15;
    }
    return (uint32_t)(hash >> 32);
}

static void read_thread_state(const struct thread *t, struct group_state *state) {
    ASSERT_LOCK_HELD(&t->lock);
    uint32_t reasons = state->reasons = g_get_lock_reasons(&t->g) & LOCK_GROUP_STATE;
    scheduling_state_read(thread_get_kernel_tid(t), &state->scheduling);
    state->recorded = registry.groups[t->g.group_index].recorded;
    if (reasons & LOCK_MEMORY_POLICY)
        state->recorded.memory_policy = t->extra->memory_policy;
    if (reasons & LOCK_NO_NEW_PRIVS)
        state->recorded.has_set_no_new_privs = true;
}

// The scheduling state is read anew, since another process or a call on the process group may change it.
static bool group_has_state(uint32_t index, const struct group_state *state) {
    return !memcmp(&registry.groups[index].recorded, &state->recorded, sizeof state->recorded) &&
           scheduling_state_matches_thread(&state->scheduling, runtime_get_group_tid(index));
}

// Returns false if no group has `state`.
static bool join_group(struct m *self, struct thread *t, const struct group_state *state) {
    uint32_t hash = hash_state(state);
    for (uint32_t index = 0; index <= registry.created_count; index++) {
        bool is_candidate = !index || index == t->g.group_index || registry.groups[index].hash == hash;
        if (is_candidate && group_has_state(index, state)) {
            g_unlock_into_group(self, &t->g, state->reasons, index);
            return true;
        }
    }
    return false;
}

static bool is_locked_for_group_state_only(const struct g *g) {
    uint32_t reasons = g_get_lock_reasons(g) & LOCK_INHERITED;
    return reasons && !(reasons & ~(uint32_t)LOCK_GROUP_STATE);
}

static bool can_create_group(const struct thread *t, const struct group_state *state) {
    return registry.created_count + 1 < MAX_GROUP_COUNT && thread_is_on_locked_m(t) &&
           is_locked_for_group_state_only(&t->g) && scheduling_state_is_shareable(&state->scheduling);
}

static void create_and_join_group(struct thread *t, const struct group_state *state) {
    struct m *self = thread_get_m(t);
    lock_acquire(&registry.lock, RANK_THREAD_GROUPS);
    int index = join_group(self, t, state) ? -1 : runtime_create_group(self);
    if (index > 0) {
        registry.groups[index].recorded = state->recorded;
        registry.groups[index].hash = hash_state(state);
        registry.created_count = (uint32_t)index;
        join_group(self, t, state);
    }
    lock_release(&registry.lock);
}

// Returns the tid of a locked thread other than `t` whose state probably has `hash`, or 0.
static int find_peer(const struct thread *t, uint32_t hash) {
    for (const struct m *m = NULL; (m = m_get_next(m));) {
        struct g *g = m_get_locked_g(m);
        if (g && g != &t->g && m_get_shim_state(m)->group_state_hash == hash &&
            is_locked_for_group_state_only(g))
            return thread_from_g(g)->tid;
    }
    return 0;
}

// A seccomp filter may kill the process for a syscall that reads the state. Of those, only ioprio_get is not
// among the syscalls that an M needs in order to do without the proxy.
static bool can_read_state(const struct m *self) {
    return !m_uses_syscall_proxy(self) &&
           seccomp_allows_on_m(self, __NR_ioprio_get, (const long[6]){IOPRIO_TARGET_THREAD});
}

// Returns the tid of another thread that may now have a group to join, or 0.
static int assign_group(struct thread *t, int tid, bool is_cloning) {
    struct thread *target = can_read_state(thread_get_m(t)) ? thread_lock_by_tid(tid) : NULL;
    if (!target)
        return 0;
    int peer_tid = 0;
    if (g_get_lock_reasons(&target->g) & LOCK_GROUP_STATE) {
        struct group_state state;
        read_thread_state(target, &state);
        uint32_t hash = hash_state(&state);
        // Written before the search, so that one of two concurrent callers finds the other.
        m_get_shim_state(target->g.locked_m)->group_state_hash = hash;
        if (!join_group(thread_get_m(t), target, &state) && target == t && can_create_group(t, &state)) {
            peer_tid = find_peer(t, hash);
            if (peer_tid || is_cloning)
                create_and_join_group(t, &state);
        }
    }
    lock_release(&target->lock);
    return peer_tid;
}

static void assign_group_with_peers(struct thread *t, int tid, bool is_cloning) {
    int peer_tid = assign_group(t, tid, is_cloning);
    if (peer_tid)
        assign_group(t, peer_tid, false);
}

void thread_groups_update(struct thread *t, int tid) {
    assign_group_with_peers(t, tid, false);
}

COLD void thread_groups_prepare_clone(struct thread *t) {
    assign_group_with_peers(t, t->tid, true);
}

#include "runtime/kthread/cpu_pin.h"

#include <string.h>

#include "runtime/kthread/m_sleep.h"

enum { MASK_WORD_COUNT = ARRAY_SIZE(((struct m_pin *)0)->saved_affinity) };

struct cpu_mask {
    uint64_t words[MASK_WORD_COUNT];
};

static PER_PROCESS_WRITTEN _Atomic uint32_t pinned_count;
static PER_PROCESS _Atomic bool restores_exactly, has_restored;

static struct cpu_mask read_affinity(const struct m *m) {
    struct cpu_mask mask = {0};
    SYS(sched_getaffinity, m->tid, sizeof mask, &mask);
    return mask;
}

static struct cpu_mask make_single_cpu_mask(uint32_t cpu) {
    struct cpu_mask mask = {0};
    mask.words[cpu / 64] = 1UL << cpu % 64;
    return mask;
}

// Returns false if the M may not run on `cpu`.
static bool save_affinity(struct m *m, uint32_t cpu) {
    uint64_t *words = m->pin.saved_affinity;
    memset(words, 0, sizeof m->pin.saved_affinity);
    return SYS(sched_getaffinity, m->tid, sizeof m->pin.saved_affinity, words) > 0 &&
           words[cpu / 64] >> cpu % 64 & 1;
}

void cpu_pin_set(struct m *m, uint32_t cpu) {
    store_relaxed(&m->pin.was_used, true);
    if (load_relaxed(&m->pin.cpu_plus_one) == cpu + 1 || cpu >= 64 * MASK_WORD_COUNT)
        return;
    const struct cpu_mask mask = make_single_cpu_mask(cpu);
    lock_acquire(&m->pin.lock, RANK_M_AFFINITY);
    bool was_pinned = m->pin.cpu_plus_one;
    // Written before the role and the sleep state are read. Whoever locks the M, and the M when it wakes,
    // write those and then read this.
    if (!was_pinned)
        m->pin.cpu_plus_one = cpu + 1;
    if (m->role == M_SHARED && m->sleep.wakeup_futex == WAKEUP_IN_FUTEX &&
        (was_pinned || save_affinity(m, cpu)) && !SYS(sched_setaffinity, m->tid, sizeof mask, &mask)) {
        m->pin.cpu_plus_one = cpu + 1;
        pinned_count += !was_pinned;
    } else if (!was_pinned) {
        m->pin.cpu_plus_one = 0;
    }
    lock_release(&m->pin.lock);
}

void cpu_pin_enable_exact_restore(void) {
    restores_exactly = true;
}

// The kernel remembers a requested mask, and would keep the M off CPUs that come online or join its cpuset
// later. So an M that had every CPU which it can get requests them all.
static void restore_affinity(struct m *m) {
    struct cpu_mask mask;
    memset(&mask, 0xff, sizeof mask);
    if (!has_restored)
        has_restored = true;
    if (!restores_exactly)
        SYS(sched_setaffinity, m->tid, sizeof mask, &mask);
    mask = read_affinity(m);
    if (memcmp(&mask, m->pin.saved_affinity, sizeof mask) != 0)
        SYS(sched_setaffinity, m->tid, sizeof m->pin.saved_affinity, m->pin.saved_affinity);
}

// An affinity that another process has set in the meantime is kept.
void cpu_pin_release_slow_path(struct m *m) {
    lock_acquire(&m->pin.lock, RANK_M_AFFINITY);
    if (m->pin.cpu_plus_one) {
        const struct cpu_mask current = read_affinity(m);
        const struct cpu_mask pinned = make_single_cpu_mask(m->pin.cpu_plus_one - 1);
        if (!memcmp(&current, &pinned, sizeof pinned))
            restore_affinity(m);
        m->pin.cpu_plus_one = 0;
        pinned_count--;
    }
    lock_release(&m->pin.lock);
}

bool cpu_pin_release_unused(bool keeps_sleeping_ms) {
    for (struct m *m = NULL; pinned_count && (m = m_get_next(m));) {
        if (!m->pin.cpu_plus_one || atomic_exchange(&m->pin.was_used, false))
            continue;
        if (!keeps_sleeping_ms || m->sleep.wakeup_futex != WAKEUP_IN_FUTEX)
            cpu_pin_release_slow_path(m);
    }
    return pinned_count;
}

void cpu_pin_follow_spawner(const struct m *spawner, const struct group *group, uint32_t group_index) {
    static PER_PROCESS struct cpu_mask previous_masks[MAX_GROUP_COUNT];
    const struct cpu_mask previous = previous_masks[group_index];
    const struct cpu_mask latest = previous_masks[group_index] = read_affinity(spawner);
    if (!has_restored || !memcmp(&previous, &latest, sizeof latest))
        return;
    for (struct m *m = NULL; (m = m_get_next(m));) {
        if (m->group != group || m->dedicated.lock_reasons & LOCK_AFFINITY)
            continue;
        cpu_pin_release(m);
        lock_acquire(&m->pin.lock, RANK_M_AFFINITY);
        const struct cpu_mask current = read_affinity(m);
        if (!m->pin.cpu_plus_one && !memcmp(&current, &previous, sizeof previous)) {
            memcpy(m->pin.saved_affinity, &latest, sizeof latest);
            restore_affinity(m);
        }
        lock_release(&m->pin.lock);
    }
}

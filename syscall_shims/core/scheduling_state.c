#include "syscall_shims/core/scheduling_state.h"

#include <string.h>

struct scheduling_attributes scheduling_state_read_attributes(int kernel_tid) {
    struct scheduling_attributes attributes = {0};
    SYS(sched_getattr, kernel_tid, &attributes, sizeof attributes, 0);
    return attributes;
}

static void read_affinity(int kernel_tid, char affinity[AFFINITY_BYTES]) {
    memset(affinity, 0, AFFINITY_BYTES);
    SYS(sched_getaffinity, kernel_tid, AFFINITY_BYTES, affinity);
}

static long read_io_priority(int kernel_tid) {
    return SYS(ioprio_get, IOPRIO_TARGET_THREAD, kernel_tid);
}

void scheduling_state_read(int kernel_tid, struct scheduling_state *state) {
    read_affinity(kernel_tid, state->affinity);
    state->attributes = scheduling_state_read_attributes(kernel_tid);
    state->io_priority = read_io_priority(kernel_tid);
}

bool scheduling_state_matches_thread(const struct scheduling_state *state, int kernel_tid) {
    char affinity[AFFINITY_BYTES];
    read_affinity(kernel_tid, affinity);
    if (memcmp(affinity, state->affinity, sizeof affinity) != 0)
        return false;
    const struct scheduling_attributes attributes = scheduling_state_read_attributes(kernel_tid);
    return !memcmp(&attributes, &state->attributes, sizeof attributes) &&
           read_io_priority(kernel_tid) == state->io_priority;
}

bool scheduling_state_is_shareable(const struct scheduling_state *state) {
    uint32_t policy = state->attributes.policy;
    return state->attributes.size && !state->attributes.flags &&
           (policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE);
}

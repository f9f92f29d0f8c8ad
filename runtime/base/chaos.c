#include "runtime/base/chaos.h"

#include <linux/futex.h>
#include <time.h>

enum { MAX_SPIN_COUNT = 256, MAX_SLEEP_NS = 100000 };

bool chaos_is_enabled;
static _Atomic uint64_t random_state;

// Each kind of event is injected once in this many calls, on average. The seed varies the periods, because
// some bugs appear only when injections are rare.
static unsigned decision_period, spin_period, sleep_period;

static uint64_t get_random(void) {
    uint64_t x = atomic_fetch_add(&random_state, 0x9e3779b97f4a7c15UL);
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93UL;
    return x ^ x >> 32;
}

void chaos_init(uint64_t seed) {
    random_state = seed * 0xd6e8feb86659fd93UL;
    decision_period = 4U << get_random() % 5;
    spin_period = 4U << get_random() % 4;
    sleep_period = 128U << get_random() % 5;
    chaos_is_enabled = true;
}

// These are not COLD, because GCC 12 would then also move the code that follows their calls to the cold
// section.
NOINLINE bool chaos_decide_at_random(void) {
    return get_random() % decision_period == 0;
}

NOINLINE void chaos_delay_at_random(void) {
    uint64_t random = get_random();
    if (random % sleep_period == 0) {
        const uint32_t never_woken = 0;
        const struct timespec timeout = {.tv_nsec = (long)(random >> 32) % MAX_SLEEP_NS};
        SYS(futex, &never_woken, FUTEX_WAIT_PRIVATE, 0, &timeout);
    } else if (random % spin_period == 0) {
        for (uint64_t remaining = (random >> 32) % MAX_SPIN_COUNT; remaining; remaining--)
            cpu_relax();
    }
}

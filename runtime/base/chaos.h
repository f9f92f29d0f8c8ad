// Chaos mode makes rare interleavings common. When it is disabled, each inline function is one untaken
// branch.
#pragma once

#include "runtime/base/base.h"

extern bool chaos_is_enabled;

void chaos_init(uint64_t seed);
void chaos_delay_at_random(void);
bool chaos_decide_at_random(void);

// Widens a race window: sometimes spins, or sleeps for up to 100 us.
static inline void chaos_inject_delay(void) {
    if (unlikely(chaos_is_enabled))
        chaos_delay_at_random();
}

// Sometimes returns true, upon which the caller takes the rarer of two correct paths.
static inline bool chaos_should_inject(void) {
    return unlikely(chaos_is_enabled) && chaos_decide_at_random();
}

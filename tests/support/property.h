// For the property cases. Each runs one random program per seed: the one given as its argument, or a few
// fixed ones. A seed fixes every thread's choices, but not how the threads interleave.
#pragma once
#include "calls.h"
#include <stdint.h>

static uint64_t seed;
static __thread uint64_t random_state;

#define REQUIRE_PROPERTY(cond) CHECK(cond, "seed %lu: not true: %s (errno %d)", seed, #cond, errno)

// Gives the calling thread the numbered stream of the current seed.
static inline void select_random_stream(long stream) {
    random_state = seed << 32 ^ (uint64_t)stream;
}

// A number from 0 to bound - 1, by SplitMix64.
static inline int get_random_below(int bound) {
    uint64_t x = random_state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return (int)((x ^ x >> 31) % (unsigned)bound);
}

// Now and then yields, sleeps or computes.
static inline void delay_randomly(void) {
    int choice = get_random_below(24);
    if (choice == 0)
        sched_yield();
    else if (choice == 1)
        usleep(get_random_below(100));
    else if (choice == 2)
        for (int i = get_random_below(20000); i; i--)
            __asm__ volatile("");
}

static inline int run_seeds(int argc, char **argv, void (*program)(void)) {
    char *end = "";
    uint64_t first = argc > 1 ? strtoull(argv[1], &end, 0) : 1;
    CHECK(argc <= 2 && !*end && end != argv[1], "usage: %s [SEED]", argv[0]);
    for (int i = 0; i < (argc > 1 ? 1 : 3); i++) {
        seed = first + i;
        select_random_stream(-1);
        program();
    }
    return 0;
}

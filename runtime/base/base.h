// Atomics, per-process state and assertions, which every file above arch/ uses.
#pragma once

#include "runtime/arch/arch.h"

// Starts a cache line. Only a type, or a structure with such a member, is also padded to whole lines.
#define CACHE_ALIGNED __attribute__((aligned(CACHE_LINE_BYTES)))

// Plain operators on an _Atomic are sequentially consistent. These name the weaker orders.
#define load_relaxed(object) atomic_load_explicit(object, memory_order_relaxed)
#define load_acquire(object) atomic_load_explicit(object, memory_order_acquire)
#define store_relaxed(object, value) atomic_store_explicit(object, value, memory_order_relaxed)
#define store_release(object, value) atomic_store_explicit(object, value, memory_order_release)
#define compare_swap(object, expected, desired) atomic_compare_exchange_strong(object, expected, desired)
#define full_fence() atomic_thread_fence(memory_order_seq_cst)

// Variables that describe this process's Gs and Ms. A fork child inherits neither, so process_state_reset
// zeroes these variables when it creates its first thread.
//
// PER_PROCESS variables share cache lines, so they must be read-mostly. A variable that is written in steady
// state is PER_PROCESS_WRITTEN, which gives it cache lines of its own.
#define PER_PROCESS __attribute__((section("goro_state")))
#define PER_PROCESS_WRITTEN __attribute__((section("goro_written_state"))) CACHE_ALIGNED
void process_state_reset(void);

// For a read-mostly variable that every process accesses at load, or every fork child writes. These then
// share one page.
#define STARTUP_DATA __attribute__((section(".data")))

static inline uintptr_t align_up(uintptr_t value, uintptr_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

// The pid, while goro is active.
extern int process_id;

// Logs like log_message, to the process's stderr even on a service M, and aborts.
__attribute__((cold, format(printf, 1, 2))) _Noreturn void fatal(const char *format, ...);

#define STRINGIFY(text) #text
#define STRINGIFY_EXPANDED(macro) STRINGIFY(macro)
#define SOURCE_LOCATION __FILE__ ":" STRINGIFY_EXPANDED(__LINE__)

#define ASSERT(condition) \
    (likely(condition) ? (void)0 : fatal("%s:%d: assertion failed: %s", __FILE__, __LINE__, #condition))

// Evaluated only in a build with GORO_CHECKS.
#ifdef GORO_CHECKS
#define DEBUG_ASSERT(condition) ASSERT(condition)
#else
#define DEBUG_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

// Runs threads in a process whose address space is exhausted.
#pragma once
#include "child_process.h"
#include <sys/resource.h>

enum { EXHAUSTED_CHILD_TIMEOUT_MS = 2000 };

static pthread_barrier_t exhaustion_barrier;
static void (*exhausted_thread_function)(void);

// Lowers RLIMIT_AS to just above the current size, and allocates until malloc and mmap both fail.
static inline void exhaust_address_space(void) {
    enum { PAGE_BYTES = 4096, MARGIN_BYTES = 1 << 20 };
    unsigned long page_count;
    FILE *statm = fopen("/proc/self/statm", "r");
    REQUIRE(statm && fscanf(statm, "%lu", &page_count) == 1);
    fclose(statm);
    rlim_t limit = page_count * PAGE_BYTES + MARGIN_BYTES;
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
    while (mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
    }
    for (void *volatile block; (block = malloc(PAGE_BYTES));) {
    }
}

static inline void run_after_exhaustion(long unused) {
    pthread_barrier_wait(&exhaustion_barrier);
    pthread_barrier_wait(&exhaustion_barrier);
    exhausted_thread_function();
}

// Forks a child that starts get_thread_count() threads and then exhausts its address space. Each of those
// threads then calls `thread_function`, and the main thread calls `main_function` unless that is NULL.
// Returns false if the child does not exit within EXHAUSTED_CHILD_TIMEOUT_MS.
static inline bool run_threads_without_memory(void (*thread_function)(void), void (*main_function)(void)) {
    pid_t pid = fork_checked();
    if (pid)
        return wait_for_exit(pid, EXHAUSTED_CHILD_TIMEOUT_MS);
    exhausted_thread_function = thread_function;
    REQUIRE(pthread_barrier_init(&exhaustion_barrier, NULL, get_thread_count() + 1) == 0);
    pthread_t threads[MAX_THREADS];
    start_threads(threads, get_thread_count(), run_after_exhaustion);
    pthread_barrier_wait(&exhaustion_barrier);
    exhaust_address_space();
    pthread_barrier_wait(&exhaustion_barrier);
    if (main_function)
        main_function();
    join_threads(threads, get_thread_count());
    _exit(0);
}

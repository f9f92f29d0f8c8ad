// Thousands of detached threads, which free their own stacks and each start a successor, all run with
// initialised TLS and leak no mappings.
#include "calls.h"
#include <malloc.h>

enum { CHAIN_COUNT = 8, CHAIN_LENGTH = 250, TOLERANCE_PAGES = 1 << 19 };
static pthread_attr_t detached;
static sem_t finished;
static __thread int use_count;

static void start_successor(long remaining) {
    CHECK(!use_count++, "a new thread has stale TLS");
    if (remaining)
        start_thread_with_attr(&detached, start_successor, remaining - 1);
    else
        sem_post(&finished);
}

static void run_chains(void) {
    for (int i = 0; i < CHAIN_COUNT; i++)
        start_thread_with_attr(&detached, start_successor, CHAIN_LENGTH);
    for (int i = 0; i < CHAIN_COUNT; i++)
        REQUIRE(sem_wait(&finished) == 0);
}

static long get_mapped_pages(void) {
    char text[128];
    return strtol(read_text_file(text, sizeof text, "/proc/self/statm"), NULL, 10);
}

int main(void) {
    // Each new malloc arena would add to the count of pages.
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_init(&detached);
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&detached, 8 << 20);
    sem_init(&finished, 0, 0);
    run_chains();
    long before = get_mapped_pages();
    run_chains();
    WAIT_UNTIL(get_mapped_pages() < before + TOLERANCE_PAGES, "%ld pages leaked",
               get_mapped_pages() - before);
}

// usage: known_usage ping|compute|spin|crash [ROUND_COUNT]
// Threads with known CPU time, switch counts and run-queue delay, for the tests of stats, top and compare.
#include "../support/check.h"
#include <sys/prctl.h>

static sem_t ping, pong, never_posted, finished;
static long round_count;
static volatile long progress;

static void finish_and_block(void) {
    sem_post(&finished);
    for (;;)
        sem_wait(&never_posted);
}

static void send_pings(long unused) {
    prctl(PR_SET_NAME, "pinger");
    for (long i = 0; i < round_count; i++) {
        sem_post(&ping);
        sem_wait(&pong);
    }
    finish_and_block();
}

static void answer_pings(long unused) {
    prctl(PR_SET_NAME, "ponger");
    for (;;) {
        sem_wait(&ping);
        sem_post(&pong);
    }
}

static long read_process_cpu_ms(void) {
    return clock() / (CLOCKS_PER_SEC / 1000);
}

// Reading the thread's own clock would make goro account for its time exactly.
static void compute(long duration_ms) {
    prctl(PR_SET_NAME, "computer");
    for (long end_ms = read_process_cpu_ms() + duration_ms; read_process_cpu_ms() < end_ms;)
        for (int i = 0; i < 100000; i++)
            progress++;
    finish_and_block();
}

static void spin(long unused) {
    prctl(PR_SET_NAME, "spinner");
    sem_post(&finished);
    for (;;)
        progress++;
}

__attribute__((noinline)) static void write_to_address(long address) {
    prctl(PR_SET_NAME, "crasher");
    *(volatile int *)address = 1;
}

static void run_thread(void (*function)(long), long argument) {
    start_thread(function, argument);
    REQUIRE(sem_wait(&finished) == 0);
}

int main(int argc, char **argv) {
    REQUIRE(argc > 1 && !sem_init(&ping, 0, 0) && !sem_init(&pong, 0, 0) && !sem_init(&never_posted, 0, 0) &&
            !sem_init(&finished, 0, 0));
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    round_count = argc > 2 ? atol(argv[2]) : 0;
    start_thread(answer_pings, 0);
    run_thread(send_pings, 0);
    if (!strcmp(argv[1], "compute")) {
        run_thread(compute, 100);
    } else if (!strcmp(argv[1], "spin")) {
        run_thread(spin, 0);
        run_thread(spin, 0);
    } else if (!strcmp(argv[1], "crash")) {
        run_thread(write_to_address, 8);
    } else {
        REQUIRE(!strcmp(argv[1], "ping"));
    }
    dprintf(1, "ready\n");
    while (getchar() != EOF) {
    }
    return 0;
}

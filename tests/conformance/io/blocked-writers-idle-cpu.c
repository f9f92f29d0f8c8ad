// 3,000 threads that are blocked writing to a full UNIX socket use no CPU time.
#include "check.h"

enum { WRITER_COUNT = 3000, STACK_SIZE = 64 << 10, MEASUREMENT_MS = 1000, MAX_CPU_MS = 5 };

static int fds[2];
static atomic_int started_count;

static void *write_to_full_socket(void *argument) {
    started_count++;
    long result = write(fds[0], "x", 1);
    FAIL("a write to a full socket returned %ld (errno %d), expected it to block", result, errno);
}

int main(void) {
    static char block[4096];
    open_unix_pair(fds);
    while (send(fds[0], block, sizeof block, MSG_DONTWAIT) > 0) {
    }
    pthread_attr_t attributes;
    REQUIRE(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, STACK_SIZE) == 0);
    for (int i = 0; i < WRITER_COUNT; i++) {
        pthread_t thread;
        if (pthread_create(&thread, &attributes, write_to_full_socket, NULL))
            return SKIP;
    }
    WAIT_UNTIL(started_count == WRITER_COUNT, "only %d writers started", started_count);
    sleep_ms(scale_duration(300));

    long start_cpu_ms = get_clock_ms(CLOCK_PROCESS_CPUTIME_ID);
    sleep_ms(MEASUREMENT_MS);
    long cpu_ms = get_clock_ms(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ms;
    CHECK(cpu_ms <= scale_duration(MAX_CPU_MS),
          "%d blocked writers used %ld ms of CPU time in %d ms, expected at most %ld", WRITER_COUNT, cpu_ms,
          MEASUREMENT_MS, scale_duration(MAX_CPU_MS));
}

// A read of a perf event returns the counter immediately, from any thread, although an event with a
// mapped ring buffer does not poll as readable.
#include "check.h"
#include <linux/perf_event.h>
#include <stdint.h>

ALLOW_LOCKED_THREADS(1, "the perf event counts the main thread");

static void fail_on_timeout(long timeout_ms) {
    sleep_ms(timeout_ms);
    FAIL("a read of a mapped perf event is still blocked after %ld ms", timeout_ms);
}

static void read_counter(long fd) {
    uint64_t count;
    long result = read(fd, &count, sizeof count);
    CHECK(result == sizeof count, "a read of the perf event returned %ld (errno %d), expected 8", result,
          errno);
}

int main(void) {
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    int fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    if (fd < 0 || mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) == MAP_FAILED)
        return SKIP;
    start_thread(fail_on_timeout, 1000);
    join_thread(start_thread(read_counter, fd));
}

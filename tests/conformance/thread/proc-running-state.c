// /proc does not report a thread as sleeping while it is in a syscall that has not blocked.
#include "calls.h"

enum { SAMPLE_COUNT = 50 };

static atomic_int is_finished;

static long read_zeros(long fd) {
    static char buffer[1 << 20];
    while (!is_finished)
        REQUIRE(read(fd, buffer, sizeof buffer) > 0);
    return 0;
}

int main(void) {
    struct call *call = start_call(read_zeros, open("/dev/zero", O_RDONLY));
    for (int i = 0; i < SAMPLE_COUNT; i++, sleep_ms(1))
        CHECK(get_thread_state(call->tid) != 'S', "sample %d shows a busy thread as sleeping", i);
    is_finished = 1;
    FINISH_CALL(call);
}

// The kernel's lower bound on a hand-off: after block_us of idle time, one thread wakes another on the same
// CPU with FUTEX_WAKE and then blocks. Reports the time from the wake until the woken thread runs.
#include "bench.h"

#include <linux/futex.h>
#include <sched.h>

static atomic_int request_word, reply_word;
static long peer_start_ns;

static void post_event(atomic_int *word) {
    *word = 1;
    CHECK(call_futex(word, FUTEX_WAKE_PRIVATE, 1) >= 0);
}

static void wait_for_event(atomic_int *word) {
    while (!atomic_exchange(word, 0))
        CHECK(call_futex(word, FUTEX_WAIT_PRIVATE, 0) == 0 || errno == EAGAIN);
}

static void *run_peer(void *unused) {
    for (;;) {
        wait_for_event(&request_word);
        peer_start_ns = get_time_ns();
        post_event(&reply_word);
    }
    return unused;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long block_ns = get_integer_option("block_us", 2000, 1) * US;
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    pin_to_cpu(sched_getcpu());
    start_thread(run_peer, 0);
    REPEAT_FOR_MS(duration_ms) {
        sleep_for(block_ns);
        long start_ns = get_time_ns();
        post_event(&request_word);
        wait_for_event(&reply_word);
        record_sample(peer_start_ns - start_ns);
    }
    report_recorded_samples("wake");
}

// Two threads alternate through sched_yield; run it on one CPU. Reports the time per switch, so a yield that
// does not switch counts as overhead.
#include "bench.h"

#include <sched.h>

enum thread_role { MAIN, PEER, DONE };

static _Atomic enum thread_role active_thread = MAIN;

static enum thread_role yield_while_active(enum thread_role other) {
    enum thread_role current;
    while ((current = atomic_load_explicit(&active_thread, memory_order_acquire)) == other)
        sched_yield();
    return current;
}

static void *run_peer(void *unused) {
    (void)unused;
    long activation_count = 0;
    while (yield_while_active(MAIN) != DONE) {
        activation_count++;
        atomic_store_explicit(&active_thread, MAIN, memory_order_release);
    }
    return (void *)activation_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    pthread_t thread = start_thread(run_peer, 0);
    struct timed_loop loop = start_timed_loop(duration_ms);
    while (continue_timed_loop(&loop)) {
        atomic_store_explicit(&active_thread, PEER, memory_order_release);
        yield_while_active(PEER);
    }
    active_thread = DONE;
    CHECK(join_thread(thread) == loop.iteration_count);
    report_timed_loop("switch", &loop, 2);
}

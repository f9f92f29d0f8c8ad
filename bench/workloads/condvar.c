// Two threads wake each other through a mutex and one condition variable each. With wait=timed, every wait
// also arms a timeout that never expires, as CPython's waits do. Reports the time per switch.
#include "bench.h"

enum thread_role { MAIN, PEER };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t activated[] = {PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};
static enum thread_role active_thread = MAIN;
static bool is_timed, is_done;

static void activate_thread(enum thread_role target) {
    active_thread = target;
    pthread_cond_signal(&activated[target]);
}

static void wait_until_active(enum thread_role self) {
    while (active_thread != self) {
        if (is_timed) {
            struct timespec deadline = to_timespec(read_clock_ns(CLOCK_REALTIME) + 60 * SECOND);
            CHECK(pthread_cond_timedwait(&activated[self], &mutex, &deadline) == 0);
        } else {
            pthread_cond_wait(&activated[self], &mutex);
        }
    }
}

static void *run_peer(void *unused) {
    (void)unused;
    long activation_count = 0;
    pthread_mutex_lock(&mutex);
    for (wait_until_active(PEER); !is_done; wait_until_active(PEER)) {
        activation_count++;
        activate_thread(MAIN);
    }
    pthread_mutex_unlock(&mutex);
    return (void *)activation_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    is_timed = get_choice_option("wait", (const char *[]){"plain", "timed", NULL});
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    pthread_t thread = start_thread(run_peer, 0);
    pthread_mutex_lock(&mutex);
    struct timed_loop loop = start_timed_loop(duration_ms);
    while (continue_timed_loop(&loop)) {
        activate_thread(PEER);
        wait_until_active(MAIN);
    }
    is_done = true;
    activate_thread(PEER);
    pthread_mutex_unlock(&mutex);
    CHECK(join_thread(thread) == loop.iteration_count);
    report_timed_loop("switch", &loop, 2);
}

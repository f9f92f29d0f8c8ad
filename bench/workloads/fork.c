// A process with `threads` blocked threads forks children that exit immediately, and waits for each. With
// callers=1 the main thread forks; otherwise that many worker threads do. Reports the time per child.
#include "bench.h"

#include <unistd.h>

static pthread_barrier_t barrier;
static bool use_vfork;

static void *wait_until_finished(void *unused) {
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void run_child(void) {
    pid_t child = use_vfork ? vfork() : fork();
    if (child == 0)
        _exit(0);
    CHECK(child > 0);
    wait_for_child(child);
}

static void *run_children(void *unused) {
    (void)unused;
    long child_count = 0;
    for (; !is_stop_requested(); child_count++)
        run_child();
    return (void *)child_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    use_vfork = get_choice_option("call", (const char *[]){"fork", "vfork", NULL});
    long caller_count = get_integer_option("callers", 1, 1);
    long thread_count = get_integer_option("threads", 16, 1), duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    CHECK(pthread_barrier_init(&barrier, NULL, (unsigned)thread_count + 1) == 0);
    pthread_t *threads = start_threads(thread_count, wait_until_finished);
    pthread_barrier_wait(&barrier);
    if (caller_count == 1) {
        struct timed_loop loop = start_timed_loop(duration_ms);
        while (continue_timed_loop(&loop))
            run_child();
        report_timed_loop("fork", &loop, 1);
    } else {
        report_measurement("fork", run_workers(caller_count, duration_ms, run_children));
    }
    pthread_barrier_wait(&barrier);
    join_threads(threads, thread_count);
}

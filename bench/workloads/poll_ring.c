// A ring of threads passes a token; each thread reads its own eventfd. The thread count is limited by
// RLIMIT_NOFILE. Reports the time per switch.
#include "bench.h"

#include <sys/eventfd.h>

static int *eventfds; // the main thread reads the last one

static void *forward_token(void *index) {
    const int *own_eventfd = &eventfds[(long)index];
    for (eventfd_t hop_count;;)
        CHECK(eventfd_read(own_eventfd[0], &hop_count) == 0 &&
              eventfd_write(own_eventfd[1], hop_count + 1) == 0);
    return NULL;
}

static void circulate_token(long thread_count) {
    eventfd_t hop_count;
    CHECK(eventfd_write(eventfds[0], 1) == 0);
    CHECK(eventfd_read(eventfds[thread_count - 1], &hop_count) == 0 && (long)hop_count == thread_count);
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long thread_count = get_integer_option("threads", 10000, 2),
         duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    long max_descriptor_count = raise_descriptor_limit();
    if (thread_count > max_descriptor_count)
        thread_count = max_descriptor_count;
    CHECK(thread_count >= 2);
    eventfds = allocate_array(thread_count, sizeof *eventfds);
    for (long i = 0; i < thread_count; i++) {
        eventfds[i] = eventfd(0, 0);
        CHECK(eventfds[i] >= 0);
    }
    start_background_threads(thread_count - 1, forward_token);
    circulate_token(thread_count);

    struct timed_loop loop = start_timed_loop(duration_ms);
    while (continue_timed_loop(&loop))
        circulate_token(thread_count);
    report_timed_loop("switch", &loop, thread_count);
    report_metric("threads", (double)thread_count, "threads");
}

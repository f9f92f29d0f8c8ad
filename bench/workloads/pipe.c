// Two threads exchange a counter through two blocking pipes. Reports the one-way time.
#include "bench.h"

#include <unistd.h>

static int request_pipe[2], reply_pipe[2];

static void *echo_requests(void *unused) {
    (void)unused;
    long value = 0;
    while (read(request_pipe[0], &value, sizeof value) == sizeof value)
        CHECK(write(reply_pipe[1], &value, sizeof value) == sizeof value);
    return (void *)value;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    CHECK(pipe(request_pipe) == 0 && pipe(reply_pipe) == 0);
    pthread_t thread = start_thread(echo_requests, 0);
    struct timed_loop loop = start_timed_loop(duration_ms);
    while (continue_timed_loop(&loop)) {
        long reply;
        CHECK(write(request_pipe[1], &loop.iteration_count, sizeof reply) == sizeof reply);
        CHECK(read(reply_pipe[0], &reply, sizeof reply) == sizeof reply && reply == loop.iteration_count);
    }
    close(request_pipe[1]);
    CHECK(join_thread(thread) == loop.iteration_count);
    report_timed_loop("switch", &loop, 2);
}

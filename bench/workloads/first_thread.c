// Reports the time to create and join a process's first thread, including any initialization it triggers.
#include "bench.h"

static void *return_argument(void *argument) {
    return argument;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    end_options();

    long start_ns = get_time_ns();
    CHECK(join_thread(start_thread(return_argument, 1)) == 1);
    report_metric("first", (double)(get_time_ns() - start_ns), "ns");
}

// Reports the lifetime of a process that creates and joins one thread, from fork until waitpid returns.
#include "bench.h"

#include <unistd.h>

static void *return_argument(void *argument) {
    return argument;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    bool is_child = get_choice_option("role", (const char *[]){"parent", "child", NULL});
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();
    if (is_child)
        return join_thread(start_thread(return_argument, 1)) != 1;

    long child_count = 0;
    struct measurement start = start_measurement();
    REPEAT_FOR_MS(duration_ms) {
        long start_ns = get_time_ns();
        pid_t child = fork();
        if (child == 0) {
            execl("/proc/self/exe", argv[0], "role=child", NULL);
            fail_check(__FILE__, __LINE__, "execl");
        }
        CHECK(child > 0);
        wait_for_child(child);
        record_sample(get_time_ns() - start_ns);
        child_count++;
    }
    report_measurement("process", finish_measurement(start, child_count));
    report_recorded_samples("lifetime");
}

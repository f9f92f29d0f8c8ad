// Spawns /bin/true, which creates no thread and inherits LD_PRELOAD. Reports the time per process.
#include "bench.h"

#include <spawn.h>
#include <unistd.h>

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    struct timed_loop loop = start_timed_loop(duration_ms);
    while (continue_timed_loop(&loop)) {
        pid_t child;
        CHECK(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0);
        wait_for_child(child);
    }
    report_timed_loop("exec", &loop, 1);
}

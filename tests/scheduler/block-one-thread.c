// usage: block-one-thread flock|fifo|waitpid|loop main|other
// The selected thread prints "blocking", blocks in the operation, and prints "returned". The other thread
// copies stdin to stdout. Unlocking the file "lock" ends flock, opening "fifo" for writing ends fifo and
// waitpid, and the end of stdin ends loop.
#include "../support/check.h"
#include <sys/file.h>

static const char *operation;
static atomic_int should_stop;

static void run_operation(long id) {
    pid_t child = strcmp(operation, "waitpid") ? -1 : fork_checked();
    if (child == 0)
        _exit(open("fifo", O_RDONLY) < 0);

    dprintf(1, "blocking\n");
    if (child > 0)
        wait_for_child(child, 0);
    else if (!strcmp(operation, "flock"))
        REQUIRE(flock(open("lock", O_RDONLY), LOCK_EX) == 0);
    else if (!strcmp(operation, "fifo"))
        REQUIRE(open("fifo", O_RDONLY) >= 0);
    else
        while (!should_stop) {
        }
    dprintf(1, "returned\n");
}

static void echo_input(long id) {
    char line[100];
    while (fgets(line, sizeof line, stdin)) {
        sleep_ms(1); // verifies that timers still expire
        dprintf(1, "%s", line);
    }
    should_stop = 1;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3);
    operation = argv[1];
    int main_blocks = !strcmp(argv[2], "main");
    pthread_t other = start_thread(main_blocks ? echo_input : run_operation, 0);
    (main_blocks ? run_operation : echo_input)(0);
    join_thread(other);
}

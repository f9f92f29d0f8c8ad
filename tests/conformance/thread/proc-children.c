// /proc/thread-self/children lists the children of the calling thread. Needs CONFIG_PROC_CHILDREN.
#include "check.h"

ALLOW_LOCKED_THREADS(2, "a thread that has forked is locked until its children are reaped");

static void check_children_file(long id) {
    char actual[256] = "", expected[32];
    int fd = open("/proc/thread-self/children", O_RDONLY);
    REQUIRE(fd >= 0);
    pid_t child = fork_checked();
    if (!child)
        _exit(0);
    snprintf(expected, sizeof expected, "%d ", child);
    REQUIRE(pread(fd, actual, sizeof actual - 1, 0) > 0);
    CHECK(!strcmp(actual, expected), "the children file holds '%s', expected '%s'", actual, expected);
    wait_for_child(child, 0);
}

int main(void) {
    if (access("/proc/thread-self/children", F_OK))
        return SKIP;
    run_threads(2, check_children_file);
    check_children_file(0);
}

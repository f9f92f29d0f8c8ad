// A signal that another process sends to the main thread's tid arrives even if a long list of supplementary
// groups makes /proc/self/status large.
#include "check.h"

#include <grp.h>

enum { GROUP_COUNT = 4000, FIRST_GROUP = 100000 };

static atomic_int handler_tid;

static void record_tid(int sig, siginfo_t *info, void *context) {
    handler_tid = gettid();
}

static void do_nothing(long id) {}

int main(void) {
    static gid_t groups[GROUP_COUNT];
    for (int i = 0; i < GROUP_COUNT; i++)
        groups[i] = FIRST_GROUP + i;
    if (setgroups(GROUP_COUNT, groups))
        return SKIP;
    install_handler(SIGUSR1, record_tid, SA_RESTART);
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    pid_t parent = getpid(), child = fork_checked();
    if (!child) {
        read_byte(fds[0]);
        _exit(tgkill(parent, parent, SIGUSR1));
    }
    run_threads(1, do_nothing);
    write_byte(fds[1], 0);
    WAIT_UNTIL(handler_tid == parent, "the handler ran on thread %d, expected %d", handler_tid, parent);
    wait_for_child(child, 0);
}

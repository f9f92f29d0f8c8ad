// Once its other threads have been joined, a process is single-threaded for unshare, even while signals
// arrive. Their handler runs on the stack of a thread.
#include "calls.h"
#include <sys/stat.h>

enum { ROUND_COUNT = 50 };

static char *main_stack_top;

static void do_nothing(long unused) {}

static void check_stack(int sig, siginfo_t *info, void *context) {
    enum { MAX_DEPTH_BYTES = 1 << 20 };
    if (gettid() == getpid())
        REQUIRE((size_t)(main_stack_top - (char *)__builtin_frame_address(0)) < MAX_DEPTH_BYTES);
}

int main(void) {
    if (unshare(CLONE_THREAD))
        return SKIP;
    main_stack_top = __builtin_frame_address(0);
    install_handler(SIGPROF, check_stack, SA_RESTART);
    pid_t parent = getpid(), sender = fork_checked();
    if (!sender) {
        while (getppid() == parent && kill(parent, SIGPROF) == 0)
            usleep(1);
        _exit(0);
    }
    for (int i = 0; i < ROUND_COUNT; i++) {
        run_threads(1, do_nothing);
        // The kernel releases a thread some time after its join.
        struct stat status;
        WAIT_UNTIL(stat("/proc/self/task", &status) == 0 && status.st_nlink == 3,
                   "a joined thread is listed");
        REQUIRE(unshare(CLONE_THREAD) == 0);
    }
    REQUIRE(kill(sender, SIGKILL) == 0);
    wait_for_child(sender, SIGKILL);
}

// After unshare(CLONE_NEWPID), pthread_create fails with EINVAL, whether or not there were threads before.
#include "child_process.h"

static void do_nothing(long unused) {}

static void *return_argument(void *argument) {
    return argument;
}

int main(void) {
    if (unshare(CLONE_NEWUTS)) // it needs the same capability
        return SKIP;
    for (int thread_count = 0; thread_count <= 1; thread_count++) {
        pid_t child = fork_checked();
        if (!child) {
            run_threads(thread_count, do_nothing);
            REQUIRE(unshare(CLONE_NEWPID) == 0);
            pthread_t thread;
            int error = pthread_create(&thread, NULL, return_argument, NULL);
            CHECK(error == EINVAL, "pthread_create returned %d after %d threads", error, thread_count);
            _exit(0);
        }
        wait_for_child(child, 0);
    }
}

// clone with CLONE_THREAD | CLONE_VFORK creates a thread and suspends the caller until that thread exits.
#include "check.h"
#include <stdbool.h>

enum { STACK_BYTES = 64 << 10 };

static char child_stack[STACK_BYTES] __attribute__((aligned(16)));
static atomic_bool has_finished;

// Shares the caller's thread-local storage, so it calls nothing in libc.
static int compute_and_finish(void *argument) {
    for (int i = 0; i < 20000000; i++)
        __asm__ volatile("");
    has_finished = true;
    return 0;
}

static void clone_thread(long id) {
    int flags =
        CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_SYSVSEM | CLONE_THREAD | CLONE_VFORK;
    int tid = clone(compute_and_finish, child_stack + STACK_BYTES, flags, NULL);
    CHECK(tid > 0, "clone with flags %#x failed with errno %d", flags, errno);
    CHECK(has_finished, "clone with CLONE_VFORK returned before thread %d exited", tid);
}

int main(void) {
    run_threads(1, clone_thread);
}

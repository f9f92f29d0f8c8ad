// SIGCHLD is delivered to the thread that forked that child, regardless of which thread forked last.
#include "check.h"

ALLOW_LOCKED_THREADS(2, "a thread that has forked is locked until its children are reaped");

enum { ROUND_COUNT = 10, CHILD_COUNT = 9 };
static __thread volatile sig_atomic_t signalled_pid;
static pthread_barrier_t barrier;

static void handle_sigchld(int sig, siginfo_t *info, void *context) {
    signalled_pid = info->si_pid;
}

static pid_t fork_paused_child(void) {
    pid_t child = fork_checked();
    if (!child)
        for (alarm(60);;)
            pause();
    return child;
}

static void kill_child(pid_t child) {
    REQUIRE(kill(child, SIGKILL) == 0);
    WAIT_UNTIL(signalled_pid == child, "SIGCHLD was not delivered to the thread that forked");
    wait_for_child(child, SIGKILL);
}

// Two threads fork one after the other, and then kill their children in the same order.
static void fork_alternately(long id) {
    for (int round = 0; round < ROUND_COUNT; round++) {
        pid_t child = 0;
        for (int step = 0; step < 4; step++) {
            int is_own_step = (step + round) % 2 == id;
            if (is_own_step && step < 2)
                child = fork_paused_child();
            else if (is_own_step)
                kill_child(child);
            pthread_barrier_wait(&barrier);
        }
    }
}

static void fork_many_children(long unused) {
    pid_t children[CHILD_COUNT];
    for (int i = 0; i < CHILD_COUNT; i++)
        children[i] = fork_paused_child();
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < CHILD_COUNT; i++)
        kill_child(children[i]);
}

static void test_many_children(void) {
    pid_t own_child = fork_paused_child();
    pthread_t other_thread = start_thread(fork_many_children, 0);
    pthread_barrier_wait(&barrier);
    kill_child(own_child);
    pthread_barrier_wait(&barrier);
    join_thread(other_thread);
}

int main(void) {
    install_handler(SIGCHLD, handle_sigchld, SA_RESTART);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t other_thread = start_thread(fork_alternately, 1);
    fork_alternately(0);
    join_thread(other_thread);
    run_threads(2, fork_alternately);
    test_many_children();
}

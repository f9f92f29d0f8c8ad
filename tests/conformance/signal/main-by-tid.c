// Signals that the kernel directs to the main thread's tid are delivered only to that thread: from tgkill in
// another process, and from a timer created before the first thread.
#include "check.h"

enum { BURST_SIZE = 20 };
static atomic_int counts[NSIG];
static int release_pipe[2];

static void handle_signal(int sig, siginfo_t *info, void *context) {
    CHECK(gettid() == getpid(), "signal %d was delivered to another thread", sig);
    counts[sig]++;
}

static void run_background_thread(long id) {
    read_byte(release_pipe[0]);
}

static void send_from_child(int sig, int count) {
    pid_t parent = getpid(), child = fork_checked();
    for (int i = 0; !child && i < count; i++)
        REQUIRE(tgkill(parent, parent, sig) == 0);
    if (!child)
        _exit(0);
    wait_for_child(child, 0);
}

int main(void) {
    pthread_t threads[4];
    timer_t timer;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR2, ._sigev_un._tid = gettid()};
    REQUIRE(pipe(release_pipe) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    install_handler(SIGUSR1, handle_signal, SA_RESTART);
    install_handler(SIGUSR2, handle_signal, SA_RESTART);
    install_handler(SIGRTMIN, handle_signal, SA_RESTART);
    start_threads(threads, ARRAY_SIZE(threads), run_background_thread);

    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){{0, 2000000}, {0, 30000000}}, NULL) == 0);
    while (counts[SIGUSR2] < 3)
        pause();
    REQUIRE(timer_delete(timer) == 0);

    send_from_child(SIGRTMIN, BURST_SIZE);
    WAIT_UNTIL(counts[SIGRTMIN] == BURST_SIZE, "%d of %d queued signals arrived", counts[SIGRTMIN],
               BURST_SIZE);

    change_signal_mask(SIG_BLOCK, SIGUSR1);
    send_from_child(SIGUSR1, 1);
    WAIT_UNTIL(is_signal_pending(SIGUSR1), "a blocked signal is not pending");
    sleep_ms(20);
    REQUIRE(!counts[SIGUSR1]);
    change_signal_mask(SIG_UNBLOCK, SIGUSR1);
    WAIT_UNTIL(counts[SIGUSR1] == 1, "an unblocked signal was not delivered");

    for (int i = 0; i < ARRAY_SIZE(threads); i++)
        write_byte(release_pipe[1], 0);
    join_threads(threads, ARRAY_SIZE(threads));
}

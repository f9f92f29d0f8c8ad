// With signals blocked in every thread, one thread receives them with sigwait: no default action runs, si_pid
// identifies the sender, queued signals keep their order, and sigtimedwait times out.
#include "check.h"
#include <sys/time.h>

static const int signals[] = {SIGTERM, SIGINT, SIGHUP, SIGALRM, SIGCHLD};
static sigset_t set;
static atomic_int last_signal, sender_pid, stop;

static void receive_signals(long id) {
    siginfo_t info;
    long start_ms = get_time_ms();
    EXPECT_ERRNO(sigtimedwait(&set, &info, &(struct timespec){0, 20000000}), EAGAIN);
    CHECK(get_time_ms() - start_ms >= 20, "sigtimedwait timed out early");
    last_signal = -1;
    for (int i = 0; i < ARRAY_SIZE(signals); i++) {
        REQUIRE(sigwaitinfo(&set, &info) > 0);
        sender_pid = info.si_pid;
        last_signal = info.si_signo;
    }
    for (int i = 0; i < 50; i++) {
        REQUIRE(sigwaitinfo(&set, &info) == SIGRTMIN);
        CHECK(info.si_int == i, "queued signal %d arrived, expected %d", info.si_int, i);
    }
    int sig;
    last_signal = -1;
    REQUIRE(sigwait(&set, &sig) == 0 && sig == SIGTERM);
}

static void run_background_thread(long id) {
    while (!stop)
        CHECK(usleep(2000) == 0, "another thread's sleep was interrupted");
}

int main(void) {
    set = make_signal_set(SIGRTMIN);
    for (int i = 0; i < ARRAY_SIZE(signals); i++)
        sigaddset(&set, signals[i]);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    pthread_t threads[MAX_THREADS], thread = start_thread(receive_signals, 0);
    start_threads(threads, get_thread_count(), run_background_thread);
    WAIT_UNTIL(last_signal == -1, "sigtimedwait never timed out");
    for (int i = 0; i < ARRAY_SIZE(signals); i++) {
        int sig = signals[i], expected_pid = sig == SIGALRM ? 0 : getpid();
        if (sig == SIGALRM)
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 5000}}, NULL);
        else if (sig != SIGCHLD)
            kill(getpid(), sig);
        else if (!(expected_pid = fork_checked()))
            _exit(0);
        WAIT_UNTIL(last_signal == sig, "signal %d never reached the waiting thread", sig);
        CHECK(sender_pid == expected_pid, "signal %d has si_pid %d, expected %d", sig, sender_pid,
              expected_pid);
        if (sig == SIGCHLD)
            wait_for_child(expected_pid, 0);
    }
    for (int i = 0; i < 50; i++)
        REQUIRE(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i}) == 0);
    WAIT_UNTIL(last_signal == -1, "queued signals were lost");
    pthread_kill(thread, SIGTERM);
    join_thread(thread);
    stop = 1;
    join_threads(threads, get_thread_count());
}

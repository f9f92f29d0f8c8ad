// A signal that has been sent takes effect before a later event: a change of disposition, EOF, unblocking, a
// timeout, or the return of the call that raised it.
#include "check.h"
#include <pty.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/time.h>

enum { ROUND_COUNT = 60 };
static volatile sig_atomic_t handled;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    handled = 1;
}

static void create_and_join_thread(void) {
    join_thread(start_thread(sleep_ms, 0));
}

static int open_controlling_terminal(void) {
    int master, slave;
    REQUIRE(setsid() > 0 && openpty(&master, &slave, NULL, NULL, NULL) == 0 &&
            ioctl(slave, TIOCSCTTY, 0) == 0);
    create_and_join_thread();
    return slave;
}

static void test_ignored_signal_is_discarded(void) {
    int terminal = open_controlling_terminal();
    for (int round = 0; round < ROUND_COUNT; round++) {
        signal(SIGHUP, SIG_IGN);
        REQUIRE(ioctl(terminal, TIOCNOTTY) == 0);
        signal(SIGHUP, SIG_DFL);
        REQUIRE(ioctl(terminal, TIOCSCTTY, 0) == 0);
        usleep(100);
    }
}

static void set_timer(long first_us, long interval_us) {
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, interval_us}, {0, first_us}}, NULL) == 0);
}

static void test_expiry_precedes_reset(void) {
    create_and_join_thread();
    for (int round = 0; round < 10 * ROUND_COUNT; round++) {
        install_handler(SIGALRM, handle_signal, SA_RESTART);
        set_timer(1 + round % 50, 0);
        for (struct itimerval remaining = {.it_value = {1}}; timerisset(&remaining.it_value);)
            REQUIRE(getitimer(ITIMER_REAL, &remaining) == 0);
        set_timer(0, 0);
        signal(SIGALRM, SIG_DFL);
    }
}

static void test_alarm_precedes_timeout(void) {
    enum { WAIT_MS = 1 };
    sem_t unsignaled;
    int epoll = epoll_create1(0);
    REQUIRE(sem_init(&unsignaled, 0, 0) == 0);
    install_handler(SIGALRM, handle_signal, 0);
    create_and_join_thread();
    for (int round = 0; round < 3 * ROUND_COUNT; round++) {
        struct timespec deadline;
        handled = 0;
        set_timer(WAIT_MS * 1000L, 0);
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        long nanoseconds = deadline.tv_nsec + WAIT_MS * 1000000L;
        deadline = (struct timespec){deadline.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
        if (round % 3 == 0)
            usleep(WAIT_MS * 1000);
        else if (round % 3 == 1)
            sem_clockwait(&unsignaled, CLOCK_MONOTONIC, &deadline);
        else
            epoll_wait(epoll, &(struct epoll_event){0}, 1, WAIT_MS);
        // The two timers may be on different CPUs, so even natively the timeout is occasionally first.
        static int late_count;
        late_count += !handled;
        CHECK(late_count < ROUND_COUNT / 3, "%d timeouts expired before an earlier alarm", late_count);
        WAIT_UNTIL(handled, "the alarm did not arrive");
    }
}

static void test_delivery_precedes_return(void) {
    int terminal = open_controlling_terminal();
    int fds[2];
    open_unix_pair(fds);
    REQUIRE(fcntl(fds[0], F_SETOWN, getpid()) == 0 && fcntl(fds[0], F_SETFL, O_ASYNC) == 0);
    install_handler(SIGWINCH, handle_signal, SA_RESTART);
    for (int round = 0; round < ROUND_COUNT; round++) {
        handled = 0;
        REQUIRE(ioctl(terminal, TIOCSWINSZ, &(struct winsize){round + 1}) == 0);
        CHECK(handled, "SIGWINCH was handled after the call that raised it");
    }
    for (int round = 0; round < 2 * ROUND_COUNT; round++) {
        int sig = round < ROUND_COUNT ? SIGUSR1 : SIGIO;
        install_handler(sig, handle_signal, SA_RESTART);
        REQUIRE(fcntl(fds[0], F_SETSIG, sig == SIGIO ? 0 : sig) == 0);
        handled = 0;
        write_byte(fds[1], 0);
        CHECK(handled, "signal %d was handled after the write that raised it", sig);
        read_byte(fds[0]);
    }
}

static void test_unblocking_delivers(void) {
    atomic_int *is_sent = map_shared_memory(sizeof *is_sent);
    install_handler(SIGUSR1, handle_signal, 0);
    create_and_join_thread();
    for (int round = 0; round < ROUND_COUNT; round++) {
        change_signal_mask(SIG_BLOCK, SIGUSR1);
        handled = 0;
        *is_sent = 0;
        pid_t child = fork_checked();
        if (!child) {
            kill(getppid(), SIGUSR1);
            *is_sent = 1;
            _exit(0);
        }
        while (!*is_sent) {
        }
        change_signal_mask(SIG_UNBLOCK, SIGUSR1);
        CHECK(handled, "a pending signal was not handled when it was unblocked");
        wait_for_child(child, 0);
    }
}

static void test_termination_precedes_eof(void) {
    for (int round = 0; round < 3 * ROUND_COUNT; round++) {
        int input[2], output[2];
        REQUIRE(pipe(input) == 0 && pipe(output) == 0);
        pid_t child = fork_checked();
        if (!child) {
            close(input[1]);
            create_and_join_thread();
            write_byte(output[1], 0);
            _exit(read(input[0], &round, 1) == 0 ? 0 : 2);
        }
        read_byte(output[0]);
        REQUIRE(kill(child, SIGTERM) == 0 && close(input[1]) == 0);
        wait_for_child(child, SIGTERM);
        REQUIRE(!close(input[0]) && !close(output[0]) && !close(output[1]));
    }
}

int main(void) {
    void (*const subtests[])(void) = {test_ignored_signal_is_discarded, test_expiry_precedes_reset,
                                      test_alarm_precedes_timeout,      test_delivery_precedes_return,
                                      test_unblocking_delivers,         test_termination_precedes_eof};
    for (int i = 0; i < ARRAY_SIZE(subtests); i++) {
        pid_t child = fork_checked();
        if (!child) {
            subtests[i]();
            _exit(0);
        }
        wait_for_child(child, 0);
    }
}

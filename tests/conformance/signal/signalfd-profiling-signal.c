// A SIGPROF that every thread blocks wakes a thread that waits on a signalfd by read, poll or epoll_wait.
#include "check.h"

#include <sys/epoll.h>
#include <sys/signalfd.h>

enum { WAIT_IN_READ, WAIT_IN_POLL, WAIT_IN_EPOLL, METHOD_COUNT };
enum { ROUND_COUNT = 20 };

static int signal_fd;
static atomic_int received_count;

static void receive_signals(long method) {
    int epoll_fd = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    REQUIRE(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, signal_fd, &event) == 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        struct signalfd_siginfo info;
        if (method == WAIT_IN_POLL)
            REQUIRE(poll(&(struct pollfd){signal_fd, POLLIN}, 1, -1) == 1);
        if (method == WAIT_IN_EPOLL)
            REQUIRE(epoll_wait(epoll_fd, &event, 1, -1) == 1);
        REQUIRE(read(signal_fd, &info, sizeof info) == sizeof info && info.ssi_signo == SIGPROF);
        received_count++;
    }
    close(epoll_fd);
}

int main(void) {
    change_signal_mask(SIG_BLOCK, SIGPROF);
    sigset_t set = make_signal_set(SIGPROF);
    REQUIRE((signal_fd = signalfd(-1, &set, 0)) >= 0);
    for (int method = 0; method < METHOD_COUNT; method++) {
        received_count = 0;
        pthread_t receiver = start_thread(receive_signals, method);
        for (int round = 0; round < ROUND_COUNT; round++) {
            sleep_ms(round % 2);
            REQUIRE(kill(getpid(), SIGPROF) == 0);
            WAIT_UNTIL(received_count > round, "signal %d was not received by method %d", round, method);
        }
        join_thread(receiver);
    }
}

// A signalfd that was added to an epoll instance before the first thread reports the waiting thread's
// signals.
#include "calls.h"
#include <sys/epoll.h>
#include <sys/signalfd.h>

enum { ROUND_COUNT = 30 };

static int signal_fd, epoll_fd, ready_pipe[2];

static void receive_signals(long index) {
    for (int round = 0; round < ROUND_COUNT; round++) {
        struct epoll_event event;
        struct signalfd_siginfo info;
        write_byte(ready_pipe[1], 'r');
        long deadline_ms = get_time_ms() + TIMEOUT_MS;
        int count = epoll_wait(epoll_fd, &event, 1, TIMEOUT_MS);
        CHECK(count == 1 && get_time_ms() < deadline_ms, "round %d: epoll_wait timed out with result %d",
              round, count);
        REQUIRE(read(signal_fd, &info, sizeof info) == sizeof info);
    }
}

int main(void) {
    sigset_t set = make_signal_set(SIGUSR1);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    REQUIRE((signal_fd = signalfd(-1, &set, 0)) >= 0 && (epoll_fd = epoll_create1(0)) >= 0 &&
            pipe(ready_pipe) == 0);
    REQUIRE(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, signal_fd, &(struct epoll_event){.events = EPOLLIN}) == 0);
    pthread_t receiver = start_thread(receive_signals, 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        read_byte(ready_pipe[0]);
        sleep_ms(round % 3);
        REQUIRE(pthread_kill(receiver, SIGUSR1) == 0);
    }
    join_thread(receiver);
}

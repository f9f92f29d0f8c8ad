// F_SETOWN_EX directs a descriptor's I/O signal to one thread, F_GETOWN_EX returns the same tid, and with
// F_SETSIG si_fd identifies the descriptor.
#include "calls.h"

ALLOW_LOCKED_THREADS(6, "F_OWNER_TID names a kernel thread");

static __thread volatile int signalled_fd = -1;

static void handle_io_signal(int sig, siginfo_t *info, void *context) {
    REQUIRE(info->si_code == POLL_IN && signalled_fd == -1);
    signalled_fd = info->si_fd;
}

static void write_byte_after_delay(long fd) {
    sleep_ms(BLOCK_DELAY_MS);
    write_byte((int)fd, 0);
}

static void run_owner(long id) {
    int fds[2];
    struct f_owner_ex requested_owner = {F_OWNER_TID, gettid()}, reported_owner;
    REQUIRE(pipe(fds) == 0 && fcntl(fds[0], F_SETOWN_EX, &requested_owner) == 0);
    REQUIRE(fcntl(fds[0], F_GETOWN_EX, &reported_owner) == 0 && reported_owner.type == F_OWNER_TID &&
            reported_owner.pid == gettid());
    REQUIRE(fcntl(fds[0], F_SETSIG, SIGRTMIN) == 0 && fcntl(fds[0], F_SETFL, O_ASYNC) == 0);
    join_thread(start_thread(write_byte_after_delay, fds[1]));
    WAIT_UNTIL(signalled_fd == fds[0], "the owner received no signal for its descriptor");
}

int main(void) {
    install_handler(SIGRTMIN, handle_io_signal, 0);
    run_threads(6, run_owner);
    REQUIRE(signalled_fd == -1);
}

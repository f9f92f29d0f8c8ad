// A write that raises SIGIO in its own process runs the handler before it returns, whether the owner was set
// before the first thread or after earlier writes.
#include "calls.h"
#include <stdbool.h>
#include <sys/socket.h>

enum { WRITE_COUNT = 200 };

static volatile sig_atomic_t signal_count;

static void do_nothing(long unused) {}

static void count_signal(int sig, siginfo_t *info, void *context) {
    signal_count++;
}

static void enable_sigio(int fd) {
    REQUIRE(fcntl(fd, F_SETOWN, getpid()) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0);
}

static void check_writes(bool sets_owner_first) {
    int fds[2];
    char byte = 0;
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0);
    if (sets_owner_first)
        enable_sigio(fds[0]);
    run_threads(1, do_nothing);
    REQUIRE(write(fds[0], &byte, 1) == 1 && signal_count == 0);
    if (!sets_owner_first)
        enable_sigio(fds[0]);
    for (int i = 1; i <= WRITE_COUNT; i++) {
        REQUIRE(write(fds[1], &byte, 1) == 1);
        CHECK(signal_count == i, "%d signals after %d writes", signal_count, i);
        REQUIRE(read(fds[0], &byte, 1) == 1);
    }
}

int main(void) {
    install_handler(SIGIO, count_signal, 0);
    for (int sets_owner_first = 0; sets_owner_first <= 1; sets_owner_first++) {
        pid_t child = fork_checked();
        if (!child) {
            check_writes(sets_owner_first);
            _exit(0);
        }
        wait_for_child(child, 0);
    }
}

// F_GETFL reports O_NONBLOCK only if the program set it, also in a child with an empty environment. Setting
// or clearing the flag through any duplicate or in any process takes effect.
#include "check.h"
#include <sys/ioctl.h>

ALLOW_LOCKED_THREADS(1, "a thread that has forked is locked until its children are reaped");

static void run_reader(long fd) {
    read_byte(fd);
}

static void run_acceptor(long listener) {
    int fd = accept(listener, NULL, NULL);
    CHECK(fd >= 0 && !(fcntl(fd, F_GETFL) & O_NONBLOCK), "accept failed or returned a non-blocking socket");
}

static void run_in_child(int fd, const char *command) {
    pid_t child = fork_checked();
    if (!child) {
        dup2(fd, 0);
        REQUIRE(execle("/proc/self/exe", "child", command, NULL, (char *[]){NULL}) == 0);
    }
    wait_for_child(child, 0);
}

static void expect_blocking(int fd) {
    CHECK(!(fcntl(fd, F_GETFL) & O_NONBLOCK), "fd %d has O_NONBLOCK", fd);
    run_in_child(fd, "get");
}

static void check_blocking_read(int fds[2]) {
    pthread_t thread = start_thread(run_reader, fds[0]);
    sleep_ms(10);
    expect_blocking(fds[0]);
    write_byte(fds[1], 0);
    join_thread(thread);
}

static void check_file_kind(long kind) {
    int fds[2];
    char byte;
    if (kind == 0)
        REQUIRE(pipe(fds) == 0);
    else
        (kind == 1 ? open_unix_pair : open_tcp_pair)(fds);
    check_blocking_read(fds);
    expect_blocking(fds[1]);
    int duplicate_fd = dup(fds[0]);
    for (int variant = 0; variant < 3; variant++) {
        if (variant == 0)
            fcntl(duplicate_fd, F_SETFL, O_NONBLOCK);
        if (variant == 1)
            ioctl(duplicate_fd, FIONBIO, &(int){1});
        if (variant == 2)
            run_in_child(duplicate_fd, "set");
        EXPECT_ERRNO(read(fds[0], &byte, 1), EAGAIN);
        fcntl(duplicate_fd, F_SETFL, 0);
        check_blocking_read(fds);
    }
}

int main(int argc, char **argv) {
    if (argc > 1) {
        CHECK(!(fcntl(0, F_GETFL) & O_NONBLOCK), "a child has O_NONBLOCK on an inherited fd");
        if (!strcmp(argv[1], "set"))
            fcntl(0, F_SETFL, O_NONBLOCK);
        return 0;
    }
    for (int kind = 0; kind < 3; kind++)
        join_thread(start_thread(check_file_kind, kind));
    struct sockaddr_in addr;
    int listener = open_tcp_listener(&addr);
    pthread_t thread = start_thread(run_acceptor, listener);
    sleep_ms(10);
    expect_blocking(listener);
    expect_blocking(connect_tcp_socket(&addr));
    join_thread(thread);
}

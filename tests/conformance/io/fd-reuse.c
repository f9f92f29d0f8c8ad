// A descriptor number that is reused after close or dup2 refers to its new file immediately, whatever the
// file type, even while a duplicate keeps the old file open. The peer observes the last close.
#include "check.h"

static void write_byte_after_delay(long fd) {
    sleep_ms(2);
    write_byte(fd, 'n');
}

static void open_pair_of_kind(int kind, int fds[2]) {
    if (kind == 0)
        REQUIRE(pipe(fds) == 0);
    if (kind == 1)
        open_unix_pair(fds);
    if (kind == 2)
        open_tcp_pair(fds);
}

static void check_blocking_read(int fd, int writer_fd) {
    pthread_t thread = start_thread(write_byte_after_delay, writer_fd);
    CHECK(read_byte(fd) == 'n', "fd %d returned data from its previous file", fd);
    join_thread(thread);
}

static void run_worker(long id) {
    int old_fds[2], new_fds[2];
    open_pair_of_kind(0, old_fds);
    int number = old_fds[0];
    for (int round = 0; round < 30; round++) {
        check_blocking_read(number, old_fds[1]);
        int duplicate_fd = round % 2 ? dup(number) : -1;
        open_pair_of_kind(round % 3, new_fds);
        switch (round % 5) {
        case 0:
            close(number);
            break;
        case 1:
            fclose(fdopen(number, "r"));
            break;
        case 2:
            syscall(SYS_close, number);
            break;
        }
        if (round % 5 < 3)
            REQUIRE(fcntl(new_fds[0], F_DUPFD, number) == number);
        else
            REQUIRE((round % 5 == 3 ? dup2(new_fds[0], number) : dup3(new_fds[0], number, 0)) == number);
        close(new_fds[0]);
        if (duplicate_fd >= 0)
            write_byte(old_fds[1], 'o');
        check_blocking_read(number, new_fds[1]);
        if (duplicate_fd >= 0)
            REQUIRE(read_byte(duplicate_fd) == 'o'), close(duplicate_fd);
        struct pollfd peer = {old_fds[1], POLLRDHUP};
        CHECK(poll(&peer, 1, TIMEOUT_MS) == 1, "the old file stayed open after its last close");
        close(old_fds[1]);
        old_fds[1] = new_fds[1];
    }
    int file = fileno(tmpfile());
    REQUIRE(pwrite(file, "f", 1, 0) == 1 && dup2(file, number) == number && read_byte(number) == 'f');
}

int main(void) {
    run_threads(1, run_worker);
}

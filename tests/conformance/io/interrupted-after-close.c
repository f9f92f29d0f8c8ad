// A blocked call keeps its files and its progress when its descriptors are replaced, and another thread then
// names the caller as the owner of a descriptor.
#include "interruption.h"
#include <mqueue.h>
#include <sys/epoll.h>
#include <sys/file.h>

ALLOW_LOCKED_THREADS(1, "F_SETOWN_EX names a kernel thread");

enum { PIPE_BYTES = 1 << 16, SEND_BUFFER_BYTES = 4096 };

static int output_fd;

static void replace_descriptor(int fd) {
    int null_fd = open("/dev/null", O_RDWR);
    REQUIRE(dup2(null_fd, fd) == fd && close(null_fd) == 0);
}

static struct call *start_and_replace(long (*function)(long), int fd) {
    struct call *call = start_call(function, fd);
    wait_until_asleep(call);
    replace_descriptor(fd);
    interrupt_blocked_call(call);
    return call;
}

static long wait_for_event(long fd) {
    struct epoll_event event;
    return epoll_wait(fd, &event, 1, -1);
}

// EPOLLEXCLUSIVE takes the wait out of goro's poller.
static void check_epoll(uint32_t flags) {
    int fds[2], epoll_fd = epoll_create1(0);
    REQUIRE(pipe(fds) == 0);
    REQUIRE(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fds[0], &(struct epoll_event){EPOLLIN | flags}) == 0);
    struct call *call = start_and_replace(wait_for_event, epoll_fd);
    write_byte(fds[1], 'x');
    REQUIRE(FINISH_CALL(call) == 1);
}

static long splice_to_output(long fd) {
    return splice(fd, NULL, output_fd, NULL, 2 * PIPE_BYTES, 0);
}

// Linux 6.1 appends the pages to the last buffer of a full socket.
static int would_splice_block(int fd) {
    REQUIRE(fcntl(output_fd, F_SETFL, O_NONBLOCK) == 0);
    long result = splice_to_output(fd);
    REQUIRE(fcntl(output_fd, F_SETFL, 0) == 0);
    return result < 0;
}

static void check_splice(void) {
    static char bytes[PIPE_BYTES];
    int fds[2], pair[2];
    REQUIRE(pipe(fds) == 0);
    long size = fill_until_blocking(fds[1]);
    open_unix_pair(pair);
    output_fd = pair[0];
    set_socket_option(output_fd, SO_SNDBUF, SEND_BUFFER_BYTES);
    long queued_size = fill_until_blocking(output_fd);
    if (!would_splice_block(fds[0]))
        return;
    struct call *call = start_and_replace(splice_to_output, fds[0]);
    replace_descriptor(output_fd);
    REQUIRE(size <= sizeof bytes && recv(pair[1], bytes, queued_size, MSG_WAITALL) == queued_size);
    WAIT_UNTIL(get_unread_bytes(pair[1]), "splice made no progress");
    interrupt_call(call);
    REQUIRE(recv(pair[1], bytes, size, MSG_WAITALL) == size);
    REQUIRE(FINISH_CALL(call) == size);
}

static long lock_file(long fd) {
    return flock(fd, LOCK_EX);
}

static void check_flock(void) {
    char path[] = "/tmp/goro-flock-XXXXXX";
    int holder_fd = mkstemp(path), waiter_fd = open(path, O_RDONLY);
    REQUIRE(unlink(path) == 0 && lock_file(holder_fd) == 0);
    struct call *call = start_and_replace(lock_file, waiter_fd);
    REQUIRE(close(holder_fd) == 0 && FINISH_CALL(call) == 0);
}

static long receive_from_queue(long fd) {
    char byte;
    return mq_receive(fd, &byte, 1, NULL);
}

static void check_message_queue(void) {
    char name[32];
    snprintf(name, sizeof name, "/goro-queue-%d", getpid());
    mqd_t queue = mq_open(name, O_RDWR | O_CREAT, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 1});
    if (queue < 0 && errno == ENOSYS)
        return;
    REQUIRE(queue >= 0 && mq_unlink(name) == 0);
    struct call *call = start_and_replace(receive_from_queue, dup(queue));
    REQUIRE(mq_send(queue, "x", 1, 0) == 0 && FINISH_CALL(call) == 1);
}

int main(void) {
    check_epoll(0);
    check_epoll(EPOLLEXCLUSIVE);
    check_splice();
    check_flock();
    check_message_queue();
}

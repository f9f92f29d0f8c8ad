// Zero-length calls and calls with invalid arguments return immediately with the kernel's result.
#include "calls.h"
#include <limits.h>
#include <sys/epoll.h>
#include <sys/uio.h>

static void run_worker(long id) {
    static struct iovec empty_iovecs[IOV_MAX + 1];
    int pipe_fds[2], sockets[2], datagram_fds[2];
    char byte;
    REQUIRE(pipe(pipe_fds) == 0 && socketpair(AF_UNIX, SOCK_DGRAM, 0, datagram_fds) == 0);
    open_unix_pair(sockets);
    REQUIRE(read(pipe_fds[0], &byte, 0) == 0 && readv(pipe_fds[0], empty_iovecs, 2) == 0);
    REQUIRE(read(sockets[0], &byte, 0) == 0 && readv(sockets[0], empty_iovecs, 0) == 0);
    REQUIRE(read(datagram_fds[0], &byte, 0) == 0);
    EXPECT_ERRNO(readv(sockets[0], empty_iovecs, IOV_MAX + 1), EINVAL);
    EXPECT_ERRNO(recvmsg(sockets[0], &(struct msghdr){.msg_iov = empty_iovecs, .msg_iovlen = IOV_MAX + 1}, 0),
                 EMSGSIZE);

    // write sends an empty datagram, writev does not, and a zero-length read does not consume one.
    REQUIRE(writev(datagram_fds[1], empty_iovecs, 1) == 0);
    EXPECT_ERRNO(recv(datagram_fds[0], &byte, 1, MSG_DONTWAIT), EAGAIN);
    REQUIRE(write(datagram_fds[1], "", 0) == 0 && read(datagram_fds[0], &byte, 0) == 0);
    REQUIRE(recv(datagram_fds[0], &byte, 1, MSG_DONTWAIT) == 0);

    EXPECT_ERRNO(try_read_byte(pipe_fds[1]), EBADF);
    EXPECT_ERRNO(try_write_byte(pipe_fds[0]), EBADF);
    EXPECT_ERRNO(try_read_byte(-1), EBADF);
    EXPECT_ERRNO(try_read_byte(INT_MAX), EBADF);
    EXPECT_ERRNO(try_read_byte(open("/", O_RDONLY)), EISDIR);
    EXPECT_ERRNO(try_read_byte(open("/", O_PATH)), EBADF);
    EXPECT_ERRNO(try_read_byte(epoll_create1(0)), EINVAL);
    EXPECT_ERRNO(try_read_byte(socket(AF_INET, SOCK_STREAM, 0)), ENOTCONN);
    EXPECT_ERRNO(pread(pipe_fds[0], &byte, 1, 0), ESPIPE);
    EXPECT_ERRNO(pread(memfd_create("empty", 0), &byte, 1, -1), EINVAL);
    EXPECT_ERRNO(recv(pipe_fds[0], &byte, 1, 0), ENOTSOCK);
    EXPECT_ERRNO(accept(datagram_fds[0], NULL, NULL), EOPNOTSUPP);
    EXPECT_ERRNO(epoll_wait(pipe_fds[0], &(struct epoll_event){0}, 1, -1), EINVAL);

    open_tcp_pair(sockets);
    EXPECT_ERRNO(recv(sockets[0], &byte, 1, MSG_OOB), EINVAL);
    EXPECT_ERRNO(recv(sockets[0], &byte, 1, MSG_ERRQUEUE), EAGAIN);
    // Linux 6.1 does not support RWF_NOWAIT on sockets.
    REQUIRE(preadv2(sockets[0], &(struct iovec){&byte, 1}, 1, -1, RWF_NOWAIT) == -1 &&
            (errno == EAGAIN || errno == EOPNOTSUPP));

    fill_until_blocking(pipe_fds[1]);
    REQUIRE(write(pipe_fds[1], "", 0) == 0);
    // The kernel ignores the upper 32 bits of a descriptor argument.
    REQUIRE(syscall(SYS_read, 1L << 32 | pipe_fds[0], &byte, 1) == 1);
    EXPECT_ERRNO(syscall(1000), ENOSYS);
}

int main(void) {
    run_threads(1, run_worker);
}

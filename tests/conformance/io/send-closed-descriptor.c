// A sendmsg that waits for buffer space sends the file that its SCM_RIGHTS message named when the call began.
#include "calls.h"

struct rights_message {
    struct cmsghdr header;
    int fd;
};

static int pair[2];

static struct msghdr make_message(struct rights_message *rights) {
    static char byte;
    static struct iovec part = {&byte, 1};
    return (struct msghdr){
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = rights, .msg_controllen = sizeof *rights};
}

static long send_descriptor(long fd) {
    struct rights_message rights = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}, fd};
    struct msghdr message = make_message(&rights);
    return sendmsg(pair[0], &message, 0);
}

int main(void) {
    int fds[2];
    open_unix_pair(pair);
    REQUIRE(pipe(fds) == 0);
    write_byte(fds[1], 'x');
    long queued_size = fill_until_blocking(pair[0]);
    struct call *call = start_call(send_descriptor, fds[0]);
    wait_until_asleep(call);
    REQUIRE(close(fds[0]) == 0);
    static char bytes[1 << 20];
    REQUIRE(queued_size <= sizeof bytes && recv(pair[1], bytes, queued_size, MSG_WAITALL) == queued_size);
    REQUIRE(FINISH_CALL(call) == 1);
    struct rights_message rights = {.fd = -1};
    struct msghdr message = make_message(&rights);
    REQUIRE(recvmsg(pair[1], &message, 0) == 1 && read_byte(rights.fd) == 'x');
}

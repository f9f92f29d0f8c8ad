// An ioctl that fails with EINTR without a signal returns that error, in a process that handles SIGPROF. An
// inherited seccomp filter stands for the driver.
#include "calls.h"
#include "seccomp_filter.h"

static long send_request(long fd) {
    return ioctl(fd, _IO('x', 1));
}

int main(int argc, char **argv) {
    if (argc == 1) {
        install_filter(SYS_ioctl, SECCOMP_RET_ERRNO | EINTR);
        execl("/proc/self/exe", argv[0], "filtered", NULL);
        FAIL("exec failed with errno %d", errno);
    }
    install_handler(SIGPROF, noop_handler, 0);
    EXPECT_ERRNO(FINISH_CALL(start_call(send_request, open("/dev/null", O_RDONLY))), EINTR);
}

// A seccomp filter that is inherited across exec and fails preadv2 with ENOSYS does not affect a program
// that never calls preadv2: read of a pipe returns its data.
#include "check.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

static void fail_on_timeout(long timeout_ms) {
    sleep_ms(timeout_ms);
    FAIL("a read of a pipe that holds 1 byte is still blocked after %ld ms", timeout_ms);
}

static int install_filter(void) {
    struct sock_filter instructions[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_preadv2, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {ARRAY_SIZE(instructions), instructions};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char **argv) {
    if (argc == 1) {
        if (install_filter())
            return SKIP;
        execl("/proc/self/exe", argv[0], "filtered", NULL);
        FAIL("exec failed with errno %d", errno);
    }
    start_thread(fail_on_timeout, 1000);
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    write_byte(fds[1], 'x');
    REQUIRE(read_byte(fds[0]) == 'x');
}

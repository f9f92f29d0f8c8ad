// A syscall for which a seccomp filter returns SECCOMP_RET_ERRNO | 515 fails with errno 515, although
// that value is in the range of the kernel's internal error codes.
#include "check.h"
#include "seccomp_filter.h"

ALLOW_LOCKED_THREADS(1, "a seccomp filter belongs to a kernel thread");

enum { FILTER_ERRNO = 515 };

static void call_filtered_syscall(long id) {
    install_filter(SYS_getppid, SECCOMP_RET_ERRNO | FILTER_ERRNO);
    EXPECT_ERRNO(syscall(SYS_getppid), FILTER_ERRNO);
}

int main(void) {
    run_threads(1, call_filtered_syscall);
}

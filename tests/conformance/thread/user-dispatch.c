// Syscall User Dispatch raises SIGSYS in the thread that enabled it, while its selector blocks syscalls.
#include "check.h"
#include <sys/prctl.h>
#include <ucontext.h>

enum { EMULATED_RESULT = 123456789, SI_CODE_USER_DISPATCH = 2, ROUND_COUNT = 10 };

static __thread volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;

static void emulate_syscall(int sig, siginfo_t *info, void *context) {
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    REQUIRE(info->si_code == SI_CODE_USER_DISPATCH && info->si_syscall == SYS_getppid);
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] = EMULATED_RESULT;
}

static long call_with_selector_blocking(void) {
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    long result = syscall(SYS_getppid);
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    return result;
}

static void expect_no_dispatch(long id) {
    REQUIRE(call_with_selector_blocking() == getppid());
}

static void enable_and_disable_dispatch(long id) {
    EXPECT_ERRNO(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0L, 0L, &selector), EINVAL);
    REQUIRE(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0L, 0L, &selector) == 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        REQUIRE(call_with_selector_blocking() == EMULATED_RESULT);
        sleep_ms(1);
    }
    run_threads(1, expect_no_dispatch);
    REQUIRE(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0L, 0L, 0L) == 0);
    expect_no_dispatch(id);
}

int main(void) {
    install_handler(SIGSYS, emulate_syscall, 0);
    run_threads(4, enable_and_disable_dispatch);
}

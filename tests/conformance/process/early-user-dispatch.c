// Syscall User Dispatch that the main thread enabled before the first pthread_create is still in
// effect afterwards: while the selector blocks syscalls, a syscall raises SIGSYS.
#include "check.h"
#include <sys/prctl.h>
#include <ucontext.h>

ALLOW_NATIVE_FALLBACK("a kernel thread has one dispatch setting, which goro needs");

enum { EMULATED_RESULT = 123456789 };

static volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;

static void emulate_syscall(int sig, siginfo_t *info, void *context) {
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] = EMULATED_RESULT;
}

static void expect_dispatch(const char *phase) {
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    long result = syscall(SYS_getppid);
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    CHECK(result == EMULATED_RESULT,
          "%s the first thread, getppid returned %ld, expected %d from the SIGSYS handler", phase, result,
          EMULATED_RESULT);
}

static void do_nothing(long id) {}

int main(void) {
    install_handler(SIGSYS, emulate_syscall, 0);
    if (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0L, 0L, &selector))
        _exit(SKIP);
    expect_dispatch("before");
    run_threads(1, do_nothing);
    expect_dispatch("after");
}

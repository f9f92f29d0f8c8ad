// When linked into a program, starts a kernel thread with a raw clone, bypassing pthreads, before main runs.
#include "../support/check.h"

static int pause_forever(void *arg) {
    for (;;)
        syscall(SYS_pause);
}

__attribute__((constructor)) static void start_early_thread(void) {
    static _Alignas(16) char stack[1 << 16];
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;
    REQUIRE(clone(pause_forever, stack + sizeof stack, flags, NULL) > 0);
}

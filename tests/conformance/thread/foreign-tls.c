// A thread that clone gives a thread pointer of its own runs the same syscall instructions as glibc's
// threads, handles a signal and forks, whether the memory below that pointer is inaccessible or holds
// arbitrary data.
#include "check.h"
#include <linux/futex.h>

ALLOW_LOCKED_THREADS(1, "a thread forks");

enum {
    PAGE_BYTES = 4096,
    TLS_BYTES = 16 * PAGE_BYTES,
    STACK_BYTES = 64 << 10,
    CALL_COUNT = 20,
    FILL_BYTE = 0x5a
};

static char stack[STACK_BYTES] __attribute__((aligned(16)));
static volatile int thread_tid, handled_count, completed_count;

// These two run with the foreign thread pointer, so they cannot read the stack protector's canary.
__attribute__((no_stack_protector)) static void count_signal(int sig, siginfo_t *info, void *context) {
    handled_count++;
}

__attribute__((no_stack_protector)) static int make_syscalls(void *unused) {
    for (int i = 0; i < CALL_COUNT; i++)
        completed_count += gettid() == thread_tid && syscall(SYS_tkill, thread_tid, SIGUSR1) == 0;
    int status = -1;
    long child = syscall(SYS_fork);
    if (!child)
        syscall(SYS_exit_group, gettid() != getpid());
    completed_count += syscall(SYS_wait4, child, &status, 0, NULL) == child && status == 0;
    return 0;
}

static void repeat_syscalls(long unused) {
    for (int i = 0; i < CALL_COUNT; i++)
        REQUIRE(gettid() == syscall(SYS_gettid) && getpid() > 0);
}

static void run_foreign_thread(char *thread_pointer) {
    handled_count = completed_count = 0;
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SETTLS |
                CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
    REQUIRE(clone(make_syscalls, stack + sizeof stack, flags, NULL, &thread_tid, thread_pointer,
                  &thread_tid) > 0);
    for (int tid; (tid = thread_tid);)
        syscall(SYS_futex, &thread_tid, FUTEX_WAIT, tid, NULL);
    CHECK(completed_count == CALL_COUNT + 1 && handled_count == CALL_COUNT,
          "%d calls succeeded and %d signals were handled, expected %d and %d", completed_count,
          handled_count, CALL_COUNT + 1, CALL_COUNT);
}

int main(void) {
    install_handler(SIGUSR1, count_signal, 0);
    run_threads(1, repeat_syscalls);
    char *tls = mmap(NULL, TLS_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(tls != MAP_FAILED);
    memset(tls, FILL_BYTE, TLS_BYTES);
    run_foreign_thread(tls + TLS_BYTES - PAGE_BYTES);
    for (int i = 0; i < TLS_BYTES; i++)
        CHECK(tls[i] == FILL_BYTE, "byte %d of the thread's own storage was changed", i);
    REQUIRE(mprotect(tls, TLS_BYTES - PAGE_BYTES, PROT_NONE) == 0);
    run_foreign_thread(tls + TLS_BYTES - PAGE_BYTES);
    run_threads(1, repeat_syscalls);
}

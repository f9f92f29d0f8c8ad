// A signal that is sent through a thread's pidfd is handled by that thread.
#include "calls.h"

ALLOW_LOCKED_THREADS(1, "a thread pidfd names a kernel thread");

enum { THREAD_PIDFD_FLAG = O_EXCL };
static atomic_int handler_tid;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    handler_tid = gettid();
}

static long wait_for_handler(long id) {
    WAIT_UNTIL(handler_tid, "the signal was never handled");
    return 0;
}

int main(void) {
    install_handler(SIGUSR1, handle_signal, 0);
    struct call *call = start_call(wait_for_handler, 0);
    pid_t tid = call->tid;
    long fd = syscall(SYS_pidfd_open, tid, THREAD_PIDFD_FLAG);
    if (fd < 0)
        _exit(SKIP);
    REQUIRE(syscall(SYS_pidfd_send_signal, fd, SIGUSR1, NULL, 0) == 0);
    FINISH_CALL(call);
    CHECK(handler_tid == tid, "thread %d handled a signal for thread %d", handler_tid, tid);
}

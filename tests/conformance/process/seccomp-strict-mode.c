// A thread in SECCOMP_MODE_STRICT can block in read, write, handle a signal and exit. The case is skipped if
// the process already has a filter, which excludes strict mode.
#include "calls.h"
#include <linux/seccomp.h>
#include <sys/prctl.h>

ALLOW_LOCKED_THREADS(1, "the seccomp mode belongs to a kernel thread");

static int request_pipe[2], reply_pipe[2];
static atomic_int signal_count;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    signal_count++;
}

static void run_strict_thread(long id) {
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    write_byte(reply_pipe[1], 0);
    write_byte(reply_pipe[1], read_byte(request_pipe[0]));
    syscall(SYS_exit, 0);
}

int main(void) {
    if (prctl(PR_GET_SECCOMP) != SECCOMP_MODE_DISABLED)
        return SKIP;
    REQUIRE(pipe(request_pipe) == 0 && pipe(reply_pipe) == 0);
    install_handler(SIGUSR1, handle_signal, SA_RESTART);
    pthread_t thread = start_thread(run_strict_thread, 0);
    read_byte(reply_pipe[0]);
    sleep_ms(BLOCK_DELAY_MS);
    pthread_kill(thread, SIGUSR1);
    WAIT_UNTIL(signal_count, "the thread in strict mode did not handle SIGUSR1");
    write_byte(request_pipe[1], 'e');
    REQUIRE(read_byte(reply_pipe[0]) == 'e');
    join_thread(thread);
}

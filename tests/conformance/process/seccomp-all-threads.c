// A filter installed with SECCOMP_FILTER_FLAG_TSYNC applies to every thread: blocked, spinning or created
// later. If a thread has a filter of its own, the call returns that thread's tid.
#include "calls.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

ALLOW_LOCKED_THREADS(1 + 2 * 8, "a filter that forbids one of goro's syscalls locks every thread");

static int release_pipe[2];
static atomic_int installed;

static long deny_syscall(int number, int flags) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                   &(struct sock_fprog){ARRAY_SIZE(rules), rules});
}

static long install_private_filter(long id) {
    REQUIRE(deny_syscall(SYS_getsid, 0) == 0);
    installed = 1;
    return try_read_byte(release_pipe[0]);
}

// A scheduler in user space could emulate sched_yield without evaluating the filter.
static void expect_filtered(long id) {
    EXPECT_ERRNO(sched_yield(), EPERM);
    REQUIRE(prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 && getsid(0) >= 0);
}

static void run_background_thread(long id) {
    if (id)
        read_byte(release_pipe[0]);
    while (!installed) {
    }
    expect_filtered(id);
    sleep_ms(1);
    join_thread(start_thread(expect_filtered, id));
}

int main(void) {
    if (syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &(unsigned){SECCOMP_RET_ERRNO}))
        return SKIP;
    REQUIRE(pipe(release_pipe) == 0);
    struct call *call = start_call(install_private_filter, 0);
    pid_t tid = call->tid;
    WAIT_UNTIL(installed, "the thread never installed its filter");
    REQUIRE(deny_syscall(SYS_sched_yield, SECCOMP_FILTER_FLAG_TSYNC) == tid && sched_yield() == 0);
    write_byte(release_pipe[1], 0);
    FINISH_CALL(call);

    pthread_t threads[8];
    installed = 0;
    start_threads(threads, ARRAY_SIZE(threads), run_background_thread);
    sleep_ms(10);
    WAIT_UNTIL(deny_syscall(SYS_sched_yield, SECCOMP_FILTER_FLAG_TSYNC) == 0,
               "the filter cannot be installed");
    installed = 1;
    for (int i = 0; i < ARRAY_SIZE(threads); i++)
        write_byte(release_pipe[1], 0);
    join_threads(threads, ARRAY_SIZE(threads));
    expect_filtered(0);
}

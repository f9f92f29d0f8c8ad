// A program can trap a syscall with its own seccomp filter and emulate it in a SIGSYS handler,
// which runs on the calling thread with that call's number and arguments.
#include "check.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <ucontext.h>

static __thread long thread_index;

static void handle_sigsys(int sig, siginfo_t *info, void *context) {
    greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(info->si_code == 1 && info->si_syscall == SYS_getsid, "SIGSYS code %d for syscall %d",
          info->si_code, info->si_syscall);
    usleep(100);
    regs[REG_RAX] = regs[REG_RDI] * 1000 + thread_index;
}

static void run_worker(long id) {
    thread_index = id;
    for (int i = 1; i <= 10; i++) {
        long actual = getsid(i);
        CHECK(actual == i * 1000 + id, "the emulated call returned %ld, expected %ld", actual, i * 1000 + id);
    }
}

int main(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getsid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_GET_SECCOMP) < 0)
        return SKIP;
    install_handler(SIGSYS, handle_sigsys, 0);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ARRAY_SIZE(rules), rules}) == 0);
    run_threads(get_thread_count(), run_worker);
    run_worker(999);
}

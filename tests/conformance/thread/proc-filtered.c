// A thread can read its /proc entries under a seccomp filter that kills the process for syscalls that the
// thread itself does not make.
#include "calls.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

ALLOW_LOCKED_THREADS(2, "a seccomp filter belongs to a kernel thread");

static void read_own_id(long id) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fstatfs, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, id ? SYS_pread64 : SYS_getcpu, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {ARRAY_SIZE(rules), rules};
    char text[1024];
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        exit(SKIP);
    REQUIRE(strtol(read_text_file(text, sizeof text, "/proc/thread-self/stat"), NULL, 10) == gettid());
}

int main(void) {
    run_threads(2, read_own_id);
}

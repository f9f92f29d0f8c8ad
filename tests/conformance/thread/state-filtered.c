// A thread can change its state and create threads under a filter that kills the process for a syscall which
// reads that state.
#include "seccomp_filter.h"
#include <linux/mempolicy.h>
#include <sys/resource.h>

ALLOW_LOCKED_THREADS(2, "a seccomp filter belongs to a kernel thread");

enum { MAX_NICE = 19 };

static void check_nice(long expected) {
    REQUIRE(getpriority(PRIO_PROCESS, 0) == expected);
}

static void change_state_under_filter(long forbidden_number) {
    install_filter(forbidden_number, SECCOMP_RET_KILL_PROCESS);
    syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0L); // fails without NUMA support
    REQUIRE(setpriority(PRIO_PROCESS, 0, MAX_NICE) == 0);
    join_thread(start_thread(check_nice, MAX_NICE));
}

int main(void) {
    join_thread(start_thread(change_state_under_filter, SYS_ioprio_get));
    join_thread(start_thread(change_state_under_filter, SYS_get_mempolicy));
}

// A seccomp filter that kills only on sched_setattr has no effect on a program that creates threads and never
// calls it, whether the program installs the filter or inherits it.
#include "check.h"
#include "seccomp_filter.h"

static void sleep_briefly(long id) {
    sleep_ms(50);
}

int main(int argc, char **argv) {
    if (argc == 1)
        install_filter(SYS_sched_setattr, SECCOMP_RET_KILL_PROCESS);
    run_threads(4, sleep_briefly);
    if (argc == 1) {
        execl("/proc/self/exe", argv[0], "inherited", NULL);
        FAIL("execl failed with errno %d", errno);
    }
}

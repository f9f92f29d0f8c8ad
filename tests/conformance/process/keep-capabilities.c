// With PR_SET_KEEPCAPS, the only remaining thread of a previously multithreaded process can use CAP_SETGID
// after setuid. Needs root.
#include "check.h"
#include <linux/capability.h>
#include <sys/prctl.h>

ALLOW_LOCKED_THREADS(1, "a CPU-time timer measures one kernel thread");

enum { NOBODY_ID = 65534 };

static void return_immediately(long id) {}

int main(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct retained_capabilities[2] = {
        {.effective = 1 << CAP_SETGID, .permitted = 1 << CAP_SETGID}};
    timer_t timer;
    join_thread(start_thread(return_immediately, 0));
    REQUIRE(timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer) ==
            0);
    REQUIRE(prctl(PR_SET_KEEPCAPS, 1) == 0);
    if (geteuid() || setuid(NOBODY_ID))
        return SKIP;
    REQUIRE(syscall(SYS_capset, &header, retained_capabilities) == 0);
    REQUIRE(setgid(NOBODY_ID) == 0 && getgid() == NOBODY_ID);
}

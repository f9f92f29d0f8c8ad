// After every thread has kept its capabilities across a change of user, a further change of ids succeeds.
#include "check.h"
#include <linux/capability.h>
#include <sys/prctl.h>

ALLOW_LOCKED_THREADS(2, "each thread changes its own capabilities");

enum { NOBODY_ID = 65534 };
static pthread_barrier_t barrier;

static void change_ids(long is_main) {
    REQUIRE(prctl(PR_SET_KEEPCAPS, 1) == 0);
    pthread_barrier_wait(&barrier);
    REQUIRE(!is_main || setuid(NOBODY_ID) == 0);
    pthread_barrier_wait(&barrier);
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct data[2] = {{.effective = 1 << CAP_SETGID, .permitted = 1 << CAP_SETGID}};
    REQUIRE(syscall(SYS_capset, &header, data) == 0);
    pthread_barrier_wait(&barrier);
    REQUIRE(!is_main || setgid(NOBODY_ID) == 0);
    pthread_barrier_wait(&barrier);
    REQUIRE(getuid() == NOBODY_ID && getgid() == NOBODY_ID);
}

int main(void) {
    if (setgid(1))
        return SKIP;
    REQUIRE(pthread_barrier_init(&barrier, NULL, 2) == 0);
    pthread_t thread = start_thread(change_ids, 0);
    change_ids(1);
    join_thread(thread);
}

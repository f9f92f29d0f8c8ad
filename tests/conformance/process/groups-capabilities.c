// setgroups applies to every thread. capset and setfsuid apply only to the calling thread and the threads
// that it creates. Needs root.
#include "calls.h"
#include <grp.h>
#include <linux/capability.h>
#include <sys/fsuid.h>

enum { UNCHANGED, NO_CAPABILITIES, OTHER_FSUID, KIND_COUNT, NOBODY_ID = 65534 };

ALLOW_LOCKED_THREADS(4 * KIND_COUNT + 8, "capabilities and the fsuid belong to a kernel thread");

static struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
static const gid_t groups[] = {11, 22, 33};
static pthread_barrier_t barrier;

static void expect_credentials(long kind) {
    struct __user_cap_data_struct caps[2];
    gid_t actual_groups[8];
    for (int i = 0; i < 4; i++, sleep_ms(1)) {
        REQUIRE(getgroups(ARRAY_SIZE(actual_groups), actual_groups) == ARRAY_SIZE(groups) &&
                !memcmp(actual_groups, groups, sizeof groups));
        REQUIRE(syscall(SYS_capget, &header, caps) == 0);
        CHECK(!caps[0].permitted == (kind == NO_CAPABILITIES), "kind %ld has the wrong capabilities", kind);
        CHECK(setfsuid(-1) == (kind == OTHER_FSUID ? NOBODY_ID : 0), "kind %ld has the wrong fsuid", kind);
    }
}

static void run_worker(long id) {
    long kind = id % KIND_COUNT;
    if (kind == OTHER_FSUID)
        setfsuid(NOBODY_ID);
    pthread_barrier_wait(&barrier);
    if (id == 0)
        REQUIRE(setgroups(ARRAY_SIZE(groups), groups) == 0);
    pthread_barrier_wait(&barrier);
    if (kind == NO_CAPABILITIES)
        REQUIRE(syscall(SYS_capset, &header, (struct __user_cap_data_struct[2]){0}) == 0);
    expect_credentials(kind);
    join_thread(start_thread(expect_credentials, kind));
}

int main(void) {
    if (geteuid() || setgroups(0, NULL))
        return SKIP;
    pthread_barrier_init(&barrier, NULL, 4 * KIND_COUNT);
    run_threads(4 * KIND_COUNT, run_worker);
    for (int i = 0; i < 4; i++)
        join_thread(start_thread(expect_credentials, UNCHANGED));
    expect_credentials(UNCHANGED);
}

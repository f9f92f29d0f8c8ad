// A scheduling policy is per thread, whether it was set by that thread, by another while it was blocked, or
// through attributes. New threads inherit it, unless they have PTHREAD_EXPLICIT_SCHED.
#include "calls.h"

static int release_pipe[2];

static void expect_policy(long policy) {
    for (int i = 0; i < 4; i++, sleep_ms(1))
        CHECK(sched_getscheduler(0) == policy, "the policy is %d, expected %ld", sched_getscheduler(0),
              policy);
}

static void expect_with_children(int policy) {
    pthread_attr_t attr;
    expect_policy(policy);
    join_thread(start_thread(expect_policy, policy));
    pthread_attr_init(&attr);
    REQUIRE(pthread_attr_setinheritsched(&attr, PTHREAD_EXPLICIT_SCHED) == 0);
    REQUIRE(pthread_attr_setschedpolicy(&attr, SCHED_OTHER) == 0);
    join_thread(start_thread_with_attr(&attr, expect_policy, SCHED_OTHER));
    pthread_attr_destroy(&attr);
}

static void set_own_policy(long id) {
    int policy = id % 2 ? SCHED_BATCH : SCHED_OTHER;
    REQUIRE(pthread_setschedparam(pthread_self(), policy, &(struct sched_param){0}) == 0);
    expect_with_children(policy);
}

static long wait_for_policy_change(long id) {
    REQUIRE(try_read_byte(release_pipe[0]) == 1);
    expect_with_children(SCHED_BATCH);
    return 0;
}

int main(void) {
    if (sched_getscheduler(0) != SCHED_OTHER)
        return SKIP;
    REQUIRE(pipe(release_pipe) == 0);
    run_threads(8, set_own_policy);
    struct call *call = START_BLOCKED_CALL(wait_for_policy_change, 0);
    REQUIRE(pthread_setschedparam(call->thread, SCHED_BATCH, &(struct sched_param){0}) == 0);
    REQUIRE(sched_getscheduler(call->tid) == SCHED_BATCH);
    REQUIRE(pthread_setschedparam(call->thread, SCHED_OTHER, &(struct sched_param){5}) == EINVAL);
    expect_policy(SCHED_OTHER);
    write_byte(release_pipe[1], 0);
    FINISH_CALL(call);
    run_threads(get_thread_count(), set_own_policy);
    expect_policy(SCHED_OTHER);
}

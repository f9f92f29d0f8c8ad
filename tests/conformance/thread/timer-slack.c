// Timer slack is per thread, is inherited by new threads and child processes, and locks no thread. A value of
// 0 restores the slack that the thread was created with.
#include "check.h"
#include <sys/prctl.h>

static void set_slack(long slack_ns) {
    REQUIRE(prctl(PR_SET_TIMERSLACK, slack_ns) == 0);
}

static void check_slack(long expected_ns) {
    long slack_ns = syscall(SYS_prctl, PR_GET_TIMERSLACK);
    CHECK(slack_ns == expected_ns, "the timer slack is %ld ns, expected %ld", slack_ns, expected_ns);
    char path[64];
    char text[32] = {0};
    snprintf(path, sizeof path, "/proc/%d/timerslack_ns", gettid());
    int fd = open(path, O_RDONLY);
    REQUIRE(read(fd, text, sizeof text - 1) > 0);
    CHECK(strtol(text, NULL, 10) == expected_ns, "%s contains %s, expected %ld", path, text, expected_ns);
    close(fd);
}

static void check_default_slack(long inherited_ns) {
    check_slack(inherited_ns);
    set_slack(777);
    check_slack(777);
    set_slack(0);
    check_slack(inherited_ns);
}

static void test_own_slack(long id) {
    check_default_slack(1234);
    set_slack(2000 + id);
    for (int i = 0; i < 5; i++) {
        sleep_ms(1);
        check_slack(2000 + id);
    }
    join_thread(start_thread(check_default_slack, 2000 + id));
}

static void test_large_slack(long slack_ns) {
    set_slack(slack_ns);
    join_thread(start_thread(check_default_slack, slack_ns));
}

int main(void) {
    long initial_ns = prctl(PR_GET_TIMERSLACK);
    set_slack(1234);
    run_threads(get_thread_count(), test_own_slack);
    join_thread(start_thread(test_large_slack, 1L << 33));
    check_slack(1234);
    set_slack(4321);
    pid_t pid = fork_checked();
    if (!pid) {
        check_default_slack(4321);
        _exit(0);
    }
    wait_for_child(pid, 0);
    set_slack(0);
    check_slack(initial_ns);
}

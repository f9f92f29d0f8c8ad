// clock_nanosleep never returns early on any clock. An interrupted relative sleep stores the remaining time
// and an absolute one does not. LONG_MAX seconds does not overflow, and invalid arguments are rejected.
#include "calls.h"
#include <limits.h>

static const clockid_t clocks[] = {CLOCK_MONOTONIC, CLOCK_REALTIME, CLOCK_BOOTTIME, CLOCK_TAI};
static struct timespec duration, remaining;
static int flags;

static long sleep_on_clock(long clock) {
    return clock_nanosleep((clockid_t)clock, flags, &duration, &remaining);
}

static void interrupt_sleep(clockid_t clock, int sleep_flags, time_t seconds) {
    flags = sleep_flags;
    duration = (struct timespec){seconds, 999999999};
    remaining = (struct timespec){-1, -1};
    CHECK(INTERRUPT_CALL(START_BLOCKED_CALL(sleep_on_clock, clock), SIGUSR1) == EINTR,
          "a sleep on clock %d was not interrupted", clock);
}

static void check_clock(clockid_t clock) {
    struct timespec deadline = make_deadline(clock, 5);
    REQUIRE(clock_nanosleep(clock, TIMER_ABSTIME, &deadline, NULL) == 0);
    CHECK(get_clock_ms(clock) >= deadline.tv_sec * 1000 + deadline.tv_nsec / 1000000, "clock %d woke early",
          clock);
    REQUIRE(clock_nanosleep(clock, TIMER_ABSTIME, &(struct timespec){0}, NULL) == 0);
    REQUIRE(clock_nanosleep(clock, 0, &(struct timespec){-1, 0}, NULL) == EINVAL);
    REQUIRE(clock_nanosleep(clock, 0, &(struct timespec){0, 1000000000}, NULL) == EINVAL);

    interrupt_sleep(clock, 0, LONG_TIMEOUT_S);
    CHECK(remaining.tv_sec > LONG_TIMEOUT_S - 60 && remaining.tv_sec <= LONG_TIMEOUT_S + 1,
          "the remaining time is %ld s", remaining.tv_sec);
    REQUIRE(remaining.tv_nsec >= 0 && remaining.tv_nsec < 1000000000);
    interrupt_sleep(clock, 0, LONG_MAX);
    REQUIRE(remaining.tv_sec > LONG_TIMEOUT_S);
    interrupt_sleep(clock, TIMER_ABSTIME, LONG_MAX);
    REQUIRE(remaining.tv_sec == -1);
}

int main(void) {
    install_handler(SIGUSR1, noop_handler, SA_RESTART);
    start_idle_thread();
    for (int i = 0; i < ARRAY_SIZE(clocks); i++)
        check_clock(clocks[i]);
    REQUIRE(clock_nanosleep(1000, 0, &(struct timespec){0, 1}, NULL) == EINVAL);
    REQUIRE(clock_nanosleep(CLOCK_MONOTONIC_RAW, 0, &(struct timespec){0, 1}, NULL) == ENOTSUP);

    flags = 0;
    duration = (struct timespec){0, 5000000};
    struct call *call = start_call(sleep_on_clock, CLOCK_PROCESS_CPUTIME_ID);
    for (long deadline = get_time_ms() + TIMEOUT_MS; !is_call_done(call) && get_time_ms() < deadline;)
        spin_ms(1);
    REQUIRE(FINISH_CALL(call) == 0);
}

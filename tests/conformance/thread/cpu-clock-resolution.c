// clock_getres accepts the CPU clock of any thread, whatever the upper half of its register holds.
#include "check.h"

static void check_resolution(long unused) {
    clockid_t clock;
    struct timespec resolution = {0};
    REQUIRE(pthread_getcpuclockid(pthread_self(), &clock) == 0);
    REQUIRE(clock_getres(clock, &resolution) == 0 && resolution.tv_nsec == 1);
    REQUIRE(syscall(SYS_clock_getres, (long)clock, NULL) == 0);
    REQUIRE(syscall(SYS_clock_getres, (long)(unsigned)clock, NULL) == 0);
}

int main(void) {
    run_threads(1, check_resolution);
    check_resolution(0);
}

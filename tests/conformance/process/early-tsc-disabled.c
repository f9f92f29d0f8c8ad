// A program that disables the time stamp counter, and reads no clock, can create threads that sleep.
#include "check.h"
#include <sys/prctl.h>

static void sleep_briefly(long id) {
    sleep_ms(5);
}

int main(void) {
    if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV))
        return SKIP;
    run_threads(4, sleep_briefly);
}

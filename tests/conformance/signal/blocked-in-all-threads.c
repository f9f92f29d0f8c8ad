// A signal that every thread blocks stays pending, and sleeping threads use no CPU time meanwhile.
#include "calls.h"

enum { SLEEP_MS = 200 };

int main(void) {
    static const int signals[] = {SIGUSR1, SIGPROF, SIGTRAP};
    for (int i = 0; i < 4; i++)
        start_idle_thread();
    for (int i = 0; i < ARRAY_SIZE(signals); i++) {
        sigset_t set = make_signal_set(signals[i]);
        change_signal_mask(SIG_BLOCK, signals[i]);
        REQUIRE(kill(getpid(), signals[i]) == 0);
        long before = get_clock_ms(CLOCK_PROCESS_CPUTIME_ID);
        sleep_ms(scale_duration(SLEEP_MS));
        long cpu_ms = get_clock_ms(CLOCK_PROCESS_CPUTIME_ID) - before;
        CHECK(cpu_ms < scale_duration(SLEEP_MS) / 4, "with signal %d pending, sleeping used %ld ms of CPU",
              signals[i], cpu_ms);
        REQUIRE(sigwaitinfo(&set, NULL) == signals[i]);
    }
}

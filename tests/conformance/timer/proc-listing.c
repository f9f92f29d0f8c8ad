// /proc/self/timers lists exactly the program's timers, with their own signals and targets.
#include "calls.h"

static char text[4096];

static void check_listing(long unused) {
    CHECK(!*read_text_file(text, sizeof text, "/proc/self/timers"), "an unexpected timer: %s", text);
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1, ._sigev_un._tid = gettid()};
    int id;
    REQUIRE(syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &id) == 0);
    char expected[128];
    snprintf(expected, sizeof expected,
             "ID: %d\nsignal: %d/0000000000000000\nnotify: signal/tid.%d\nClockID: %d\n", id, SIGUSR1,
             gettid(), CLOCK_MONOTONIC);
    CHECK(!strcmp(read_text_file(text, sizeof text, "/proc/self/timers"), expected), "the listing is: %s",
          text);
}

int main(void) {
    if (access("/proc/self/timers", R_OK))
        return SKIP;
    run_threads(1, check_listing);
}

// A signal that a thread sends to its process, and that every other thread blocks, is handled before kill
// returns.
#include "calls.h"

enum { DURATION_MS = 1000 };
static volatile long handled_count;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    handled_count++;
}

int main(void) {
    install_handler(SIGUSR1, handle_signal, 0);
    start_idle_thread();
    for (long sent_count = 1, deadline = get_time_ms() + DURATION_MS; get_time_ms() < deadline;
         sent_count++) {
        REQUIRE(kill(getpid(), SIGUSR1) == 0);
        CHECK(handled_count == sent_count, "kill number %ld returned before its handler ran", sent_count);
    }
}

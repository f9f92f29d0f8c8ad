// The VTIME timeout of a terminal read expires while another thread keeps renaming the reader.
#include "check.h"

#include <termios.h>

static pthread_t main_thread;
static atomic_int is_finished;

static void rename_main_thread(long unused) {
    for (long end_ms = get_time_ms() + 5000; !is_finished; sleep_ms(2)) {
        CHECK(get_time_ms() < end_ms, "a read with VTIME 2 did not return within 5000 ms");
        REQUIRE(pthread_setname_np(main_thread, "reader") == 0);
    }
}

int main(void) {
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0)
        return SKIP;
    REQUIRE(grantpt(master) == 0 && unlockpt(master) == 0);
    int terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
    struct termios settings;
    REQUIRE(tcgetattr(terminal, &settings) == 0);
    cfmakeraw(&settings);
    settings.c_cc[VMIN] = 0;
    settings.c_cc[VTIME] = 2;
    REQUIRE(tcsetattr(terminal, TCSANOW, &settings) == 0);
    main_thread = pthread_self();
    pthread_t renamer = start_thread(rename_main_thread, 0);
    char byte;
    long result = read(terminal, &byte, 1);
    CHECK(result == 0, "read returned %ld with errno %d, expected 0", result, errno);
    is_finished = 1;
    join_thread(renamer);
}

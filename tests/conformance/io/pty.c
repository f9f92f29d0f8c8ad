// Concurrent terminal reads follow the termios settings: they return a whole line, VMIN bytes, or 0 after
// VTIME. A read of the master fails with EIO when the slave is closed.
#include "check.h"
#include <termios.h>

static void write_line_slowly(long master) {
    for (const char *character = "abc\n"; *character; character++)
        sleep_ms(3), write_byte(master, *character);
}

static void close_after_delay(long fd) {
    sleep_ms(10), close(fd);
}

static void set_mode(int fd, int canonical, int min, int deciseconds) {
    struct termios mode;
    REQUIRE(tcgetattr(fd, &mode) == 0);
    mode.c_lflag = canonical ? ICANON : 0;
    mode.c_cc[VMIN] = min;
    mode.c_cc[VTIME] = deciseconds;
    REQUIRE(tcsetattr(fd, TCSANOW, &mode) == 0);
}

static void expect_line(int master, int terminal, const char *mode) {
    char text[16];
    pthread_t thread = start_thread(write_line_slowly, master);
    long n = read(terminal, text, sizeof text);
    CHECK(n == 4 && !memcmp(text, "abc\n", 4), "a %s read returned %ld bytes, expected 4 (errno %d)", mode, n,
          errno);
    join_thread(thread);
}

static void run_worker(long id) {
    char name[64];
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0)
        _exit(SKIP);
    REQUIRE(!grantpt(master) && !unlockpt(master) && !ptsname_r(master, name, sizeof name));
    int terminal = open(name, O_RDWR | O_NOCTTY);
    set_mode(terminal, 1, 1, 0);
    expect_line(master, terminal, "line");
    set_mode(terminal, 0, 4, 50);
    expect_line(master, terminal, "VMIN");

    set_mode(terminal, 0, 0, 1);
    long start_ms = get_time_ms();
    CHECK(read(terminal, name, 1) == 0 && get_time_ms() - start_ms >= 80,
          "a VTIME read did not wait and return 0");
    set_mode(terminal, 0, 0, 0);
    CHECK(read(terminal, name, 1) == 0, "a read with no VMIN or VTIME did not return 0");

    pthread_t thread = start_thread(close_after_delay, terminal);
    EXPECT_ERRNO(read(master, name, 1), EIO);
    join_thread(thread);
}

int main(void) {
    run_threads(get_thread_count(), run_worker);
}

// RLIMIT_NOFILE does not affect descriptors that are already open: with a limit of 0, a read of a FIFO
// that holds data returns that data.
#include "check.h"
#include <sys/resource.h>
#include <sys/stat.h>

static void fail_on_timeout(long timeout_ms) {
    sleep_ms(timeout_ms);
    FAIL("with RLIMIT_NOFILE 0, a read of a FIFO that holds 1 byte is still blocked after %ld ms",
         timeout_ms);
}

int main(void) {
    char directory[] = "/tmp/fifo-XXXXXX", path[64];
    REQUIRE(mkdtemp(directory));
    snprintf(path, sizeof path, "%s/fifo", directory);
    REQUIRE(mkfifo(path, 0600) == 0);
    int fd = open(path, O_RDWR);
    REQUIRE(unlink(path) == 0 && rmdir(directory) == 0 && fd >= 0);

    start_thread(fail_on_timeout, 1000);
    write_byte(fd, 'x');
    struct rlimit limit = {0, 0};
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    REQUIRE(read_byte(fd) == 'x');
}

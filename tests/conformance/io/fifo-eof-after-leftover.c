// A reader opens a FIFO that holds data from a writer that has already closed it. A blocking read returns
// the data and the next returns 0, although poll reports no POLLHUP to that reader.
#include "check.h"
#include <sys/stat.h>

static void fail_on_timeout(long timeout_ms) {
    sleep_ms(timeout_ms);
    FAIL("a read of an empty FIFO with no writer is still blocked after %ld ms, expected end of file",
         timeout_ms);
}

int main(void) {
    char directory[] = "/tmp/fifo-XXXXXX", path[64];
    REQUIRE(mkdtemp(directory));
    snprintf(path, sizeof path, "%s/fifo", directory);
    REQUIRE(mkfifo(path, 0600) == 0);
    // The first reader keeps the buffer allocated after the writer closes.
    REQUIRE(open(path, O_RDONLY | O_NONBLOCK) >= 0);
    int writer_fd = open(path, O_WRONLY);
    write_byte(writer_fd, 'x');
    close(writer_fd);
    int reader_fd = open(path, O_RDONLY | O_NONBLOCK);
    REQUIRE(unlink(path) == 0 && rmdir(directory) == 0);
    REQUIRE(fcntl(reader_fd, F_SETFL, 0) == 0);

    start_thread(fail_on_timeout, 1000);
    REQUIRE(read_byte(reader_fd) == 'x');
    char byte;
    long result = read(reader_fd, &byte, 1);
    CHECK(result == 0, "the second read returned %ld (errno %d), expected 0", result, errno);
}

// Reads of eventfd and timerfd descriptors, and a write that would overflow an eventfd, block until their
// event.
#include "calls.h"
#include <stdint.h>
#include <sys/eventfd.h>

#include <sys/timerfd.h>

enum { READER_COUNT = 5 };

static long read_count(long fd) {
    eventfd_t count;
    return eventfd_read((int)fd, &count) ? -1 : (long)count;
}

static long add_five(long fd) {
    return eventfd_write((int)fd, 5);
}

int main(void) {
    struct call *calls[READER_COUNT];
    int fd = eventfd(0, EFD_SEMAPHORE);
    for (int i = 0; i < READER_COUNT; i++)
        calls[i] = START_BLOCKED_CALL(read_count, fd);
    REQUIRE(eventfd_write(fd, READER_COUNT) == 0);
    for (int i = 0; i < READER_COUNT; i++)
        REQUIRE(FINISH_CALL(calls[i]) == 1);
    EXPECT_ERRNO(try_read_byte(fd), EINVAL);

    // The counter can grow by 1, so the descriptor polls as writable, but adding 5 blocks.
    fd = eventfd(0, 0);
    REQUIRE(eventfd_write(fd, UINT64_MAX - 2) == 0);
    struct call *call = START_BLOCKED_CALL(add_five, fd);
    REQUIRE(read_count(fd) == -3 && FINISH_CALL(call) == 0 && read_count(fd) == 5);

    fd = timerfd_create(CLOCK_MONOTONIC, 0);
    call = START_BLOCKED_CALL(read_count, fd);
    REQUIRE(timerfd_settime(fd, 0, &(struct itimerspec){.it_value = {0, 2000000}}, NULL) == 0 &&
            FINISH_CALL(call) == 1);
}

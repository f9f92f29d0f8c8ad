// A read of an inotify descriptor blocks until a watched file is modified.
#include "calls.h"
#include <sys/inotify.h>

static long read_event_mask(long fd) {
    struct inotify_event event;
    return read((int)fd, &event, sizeof event) == sizeof event ? (long)event.mask : -1;
}

int main(void) {
    char path[] = "/tmp/watched-XXXXXX";
    start_idle_thread();
    int fd = inotify_init();
    if (fd < 0)
        return SKIP;
    int file = mkstemp(path), watch = inotify_add_watch(fd, path, IN_MODIFY);
    REQUIRE(unlink(path) == 0 && watch >= 0);
    struct call *call = START_BLOCKED_CALL(read_event_mask, fd);
    write_byte(file, 0);
    REQUIRE(FINISH_CALL(call) == IN_MODIFY);
}

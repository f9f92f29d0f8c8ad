// A blocked read of an inotify instance keeps its file when the descriptor is replaced.
#include "calls.h"
#include <sys/inotify.h>

static atomic_int reader_tid;

static void read_event(long fd) {
    struct inotify_event event;
    reader_tid = gettid();
    long result = read(fd, &event, sizeof event);
    CHECK(result == sizeof event, "read returned %ld (errno %d), expected one event", result, errno);
}

int main(void) {
    int fd = inotify_init(), copy = dup(fd), watch = inotify_add_watch(fd, "/", IN_DELETE_SELF);
    REQUIRE(watch >= 0);
    pthread_t reader = start_thread(read_event, fd);
    WAIT_UNTIL(reader_tid && get_thread_state(reader_tid) == 'S', "the read did not block");
    REQUIRE(dup2(open("/dev/null", O_RDONLY), fd) == fd);
    REQUIRE(inotify_rm_watch(copy, watch) == 0); // queues IN_IGNORED
    join_thread(reader);
}

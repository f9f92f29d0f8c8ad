// /proc/self/task/TID/syscall of a thread that is blocked in read shows SYS_read and its descriptor.
#include "check.h"

static int fds[2];
static atomic_int reader_tid;

static void read_from_pipe(long unused) {
    reader_tid = gettid();
    read_byte(fds[0]);
}

int main(void) {
    if (access("/proc/self/syscall", R_OK))
        return SKIP;
    REQUIRE(pipe(fds) == 0);
    pthread_t reader = start_thread(read_from_pipe, 0);
    WAIT_UNTIL(reader_tid, "the reader did not start");
    char path[64], expected_prefix[32], line[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", reader_tid);
    snprintf(expected_prefix, sizeof expected_prefix, "%d %#x ", SYS_read, fds[0]);
    for (long end_ms = get_time_ms() + 1000;; sleep_ms(10)) {
        FILE *file = fopen(path, "r");
        REQUIRE(file && fgets(line, sizeof line, file));
        fclose(file);
        if (!strncmp(line, expected_prefix, strlen(expected_prefix)))
            break;
        line[strcspn(line, "\n")] = '\0';
        CHECK(get_time_ms() < end_ms, "%s contains \"%.40s\", expected the prefix \"%s\"", path, line,
              expected_prefix);
    }
    write_byte(fds[1], 0);
    join_thread(reader);
}

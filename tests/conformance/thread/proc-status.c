// Another thread's status file in /proc reports its tid, state, signal mask and pending signals, by every
// path to it. The entries are removed when the thread exits.
#include "calls.h"
#include <sys/stat.h>

static int release_pipe[2];
static atomic_int ready;

static long block_with_pending_signal(long id) {
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    raise(SIGUSR1);
    ready = 1;
    return try_read_byte(release_pipe[0]);
}

static unsigned long parse_field(const char *text, const char *name, int base) {
    const char *line = strstr(text, name);
    CHECK(line, "the status lacks %s", name + 1);
    return strtoul(line + strlen(name), NULL, base);
}

static void expect_status_fields(const char *text, pid_t tid) {
    REQUIRE(parse_field(text, "\nPid:", 10) == (unsigned)tid &&
            parse_field(text, "\nTgid:", 10) == (unsigned)getpid());
    REQUIRE(parse_field(text, "\nSigBlk:", 16) == 1UL << (SIGUSR1 - 1));
    REQUIRE(parse_field(text, "\nSigPnd:", 16) == 1UL << (SIGUSR1 - 1));
}

int main(void) {
    char text[4096], path[64];
    sigset_t empty_set;
    sigemptyset(&empty_set);
    REQUIRE(pipe(release_pipe) == 0 && pthread_sigmask(SIG_SETMASK, &empty_set, NULL) == 0);
    struct call *call = start_call(block_with_pending_signal, 0);
    pid_t tid = call->tid;
    WAIT_UNTIL(ready &&
                   strstr(read_text_file(text, sizeof text, "/proc/self/task/%d/status", tid), "\nState:\tS"),
               "a blocked thread is not shown as sleeping");
    expect_status_fields(text, tid);
    expect_status_fields(read_text_file(text, sizeof text, "/proc/%d/task/%d/status", getpid(), tid), tid);
    expect_status_fields(read_text_file(text, sizeof text, "/proc/%d/status", tid), tid);
    REQUIRE(strstr(read_text_file(text, sizeof text, "/proc/thread-self/status"), "\nState:\tR"));
    REQUIRE(parse_field(text, "\nSigBlk:", 16) == 0);
    REQUIRE(*read_text_file(text, sizeof text, "/proc/self/task/%d/maps", tid));

    struct stat info;
    snprintf(path, sizeof path, "/proc/self/task/%d", tid);
    REQUIRE(stat(path, &info) == 0 && S_ISDIR(info.st_mode));
    int dir = open(path, O_RDONLY | O_DIRECTORY), status = openat(dir, "status", O_RDONLY);
    memset(text, 0, sizeof text);
    REQUIRE(status >= 0 && read(status, text, sizeof text - 1) > 0);
    expect_status_fields(text, tid);

    write_byte(release_pipe[1], 0);
    FINISH_CALL(call);
    WAIT_UNTIL(access(path, F_OK) == -1 && errno == ENOENT, "an exited thread is still in /proc");
}

// select(getdtablesize(), ...) stays within an fd_set while every open descriptor fits in one, since the
// kernel limits nfds to the size of the descriptor table.
#include "calls.h"
#include <sys/resource.h>
#include <sys/select.h>

enum { OPEN_FILES = 700, FD_LIMIT = 4096 };

int main(void) {
    struct rlimit file_limit;
    char status[4096];
    REQUIRE(getrlimit(RLIMIT_NOFILE, &file_limit) == 0);
    file_limit.rlim_cur = FD_LIMIT;
    const char *size = strstr(read_text_file(status, sizeof status, "/proc/self/status"), "FDSize:");
    if (setrlimit(RLIMIT_NOFILE, &file_limit) || !size ||
        strtol(size + strlen("FDSize:"), NULL, 10) > FD_SETSIZE)
        return SKIP;
    start_idle_thread();
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    write_byte(fds[1], 'x');
    for (int i = 0; i < OPEN_FILES; i++)
        REQUIRE(dup(fds[1]) >= 0);

    struct {
        fd_set set;
        unsigned char guard[FD_LIMIT / 8];
    } memory;
    memset(&memory, 0x55, sizeof memory);
    FD_ZERO(&memory.set);
    FD_SET(fds[0], &memory.set);
    REQUIRE(select(getdtablesize(), &memory.set, NULL, NULL, NULL) == 1);
    CHECK(memory.guard[0] == 0x55, "select wrote past the end of the set");
}

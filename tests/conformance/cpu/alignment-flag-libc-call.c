// libc syscall wrappers, which make no misaligned access, do not raise SIGBUS while EFLAGS.AC is set.
#include "check.h"

enum { ROUND_COUNT = 20 };

static void call_with_alignment_check(long unused) {
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    struct timespec duration = {0, 1000000};
    for (int round = 0; round < ROUND_COUNT; round++) {
        char byte = 0;
        __asm__ volatile("pushfq; orq $0x40000, (%%rsp); popfq" : : : "cc", "memory");
        long written_count = write(fds[1], &byte, 1);
        long read_count = read(fds[0], &byte, 1);
        int sleep_result = nanosleep(&duration, NULL);
        __asm__ volatile("pushfq; andq $~0x40000, (%%rsp); popfq" : : : "cc", "memory");
        REQUIRE(written_count == 1 && read_count == 1 && sleep_result == 0);
    }
}

int main(void) {
    pid_t child = fork_checked();
    if (!child) {
        run_threads(1, call_with_alignment_check);
        _exit(0);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK(!WIFSIGNALED(status) || WTERMSIG(status) != SIGBUS,
          "a syscall wrapper raised SIGBUS while EFLAGS.AC was set");
    expect_status(status, 0);
}

// An inline syscall instruction returns its result while EFLAGS.TF is set and a SIGTRAP handler
// single-steps the thread.
#include "check.h"

enum { CHILD_TIMEOUT_MS = 1000 };

static atomic_long *trap_count;

static void count_trap(int sig, siginfo_t *info, void *context) {
    ++*trap_count;
}

static void single_step_syscall(long expected_pid) {
    long result = SYS_getpid;
    // The stack pointer is moved past the red zone before pushfq.
    __asm__ volatile("lea -128(%%rsp), %%rsp\n"
                     "pushfq; orq $0x100, (%%rsp); popfq\n"
                     "syscall\n"
                     "pushfq; andq $~0x100, (%%rsp); popfq\n"
                     "lea 128(%%rsp), %%rsp"
                     : "+a"(result)
                     :
                     : "rcx", "r11", "cc", "memory");
    CHECK(result == expected_pid, "getpid returned %ld, expected %ld", result, expected_pid);
    CHECK(*trap_count > 0, "the SIGTRAP handler did not run");
}

int main(void) {
    trap_count = map_shared_memory(sizeof *trap_count);
    pid_t child = fork_checked();
    if (!child) {
        install_handler(SIGTRAP, count_trap, 0);
        join_thread(start_thread(single_step_syscall, getpid()));
        _exit(0);
    }
    int status;
    for (long end_ms = get_time_ms() + CHILD_TIMEOUT_MS; waitpid(child, &status, WNOHANG) != child;
         sleep_ms(1)) {
        if (get_time_ms() < end_ms)
            continue;
        kill(child, SIGKILL);
        FAIL("the syscall did not return within %d ms (%ld SIGTRAP signals handled)", CHILD_TIMEOUT_MS,
             *trap_count);
    }
    expect_status(status, 0);
}

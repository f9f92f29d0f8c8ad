// A thread that single-steps itself through a frequently called libc syscall wrapper gets the syscall's
// result, and keeps receiving SIGTRAP afterwards.
#include "check.h"

enum { WARM_UP_COUNT = 100, NOP_COUNT = 8 };

static __thread volatile long trap_count;

static void count_trap(int sig, siginfo_t *info, void *context) {
    trap_count++;
}

static void step_through(int (*function)(void), int expected) {
    for (int i = 0; i < WARM_UP_COUNT; i++)
        REQUIRE(function() == expected);
    __asm__ volatile("pushfq; orq $0x100, (%%rsp); popfq" : : : "cc", "memory");
    int result = function();
    long count_after_call = trap_count;
    __asm__ volatile(".rept %c0\n nop\n.endr\n pushfq; andq $~0x100, (%%rsp); popfq"
                     :
                     : "i"(NOP_COUNT)
                     : "cc", "memory");
    CHECK(result == expected, "the call returned %d, expected %d", result, expected);
    CHECK(trap_count - count_after_call >= NOP_COUNT, "%ld traps followed the call, expected at least %d",
          trap_count - count_after_call, NOP_COUNT);
}

static int sleep_briefly(void) {
    return nanosleep(&(struct timespec){0, 10000}, NULL);
}

static void step_through_calls(long id) {
    step_through(getppid, getppid());
    step_through(sched_yield, 0);
    step_through(sleep_briefly, 0);
}

int main(void) {
    install_handler(SIGTRAP, count_trap, 0);
    run_threads(2, step_through_calls);
}

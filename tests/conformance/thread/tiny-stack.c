// With no signal handlers installed, syscalls and long computations use no stack beyond the caller's frame,
// so a coroutine with a 1 KiB stack can do both without overwriting adjacent memory.
#include "check.h"
#include <ucontext.h>

enum { GUARD_BYTES = 32768, STACK_BYTES = 1024 };
static __thread long result;

static void run_coroutine(void) {
    struct timespec short_delay = {0, 1000000};
    for (int i = 0; i < 3; i++) {
        long actual;
        __asm__ volatile("syscall"
                         : "=a"(actual)
                         : "0"((long)SYS_nanosleep), "D"(&short_delay), "S"(0L)
                         : "rcx", "r11", "memory");
        result |= actual;
    }
    for (long i = 0; i < 60000000; i++)
        __asm__ volatile("");
}

static void run_worker(long id) {
    char *memory = malloc(GUARD_BYTES + STACK_BYTES);
    ucontext_t outer, inner;
    memset(memory, 0x5a, GUARD_BYTES);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = memory + GUARD_BYTES, .ss_size = STACK_BYTES};
    inner.uc_link = &outer;
    makecontext(&inner, run_coroutine, 0);
    REQUIRE(swapcontext(&outer, &inner) == 0 && result == 0);
    for (int i = 0; i < GUARD_BYTES; i++)
        CHECK(memory[i] == 0x5a, "memory %d bytes below the stack was overwritten", GUARD_BYTES - i);
}

int main(void) {
    run_threads(get_thread_count() / 2, run_worker);
}

// A vfork child's FUTEX_WAKE wakes a thread of its parent although the futex word has not changed, whether
// the calls go through syscall() or use inline instructions.
#include "calls.h"
#include <stdint.h>

static int word;

static long call_futex_inline(void *address, int operation, int value) {
    register long timeout __asm__("r10") = 0;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "0"(SYS_futex), "D"(address), "S"(operation), "d"(value), "r"(timeout)
                     : "rcx", "r11", "memory");
    return result;
}

static long (*const futex_functions[])(void *, int, int) = {call_futex, call_futex_inline};

static long wait_on_word(long index) {
    return futex_functions[index](&word, FUTEX_WAIT_PRIVATE, 0);
}

// Returns the result of the child's call.
static long wake_from_child(int index) {
    static volatile long woken_count;
    // NOLINTBEGIN(clang-analyzer-unix.Vfork,clang-analyzer-security.insecureAPI.vfork): the case's subject
    pid_t child = vfork();
    if (!child) {
        woken_count = futex_functions[index](&word, FUTEX_WAKE_PRIVATE, INT32_MAX);
        _exit(0);
    }
    // NOLINTEND(clang-analyzer-unix.Vfork,clang-analyzer-security.insecureAPI.vfork)
    wait_for_child(child, 0);
    return woken_count;
}

int main(void) {
    for (int index = 0; index < ARRAY_SIZE(futex_functions); index++) {
        struct call *call = start_call(wait_on_word, index);
        wait_until_asleep(call);
        long woken_count = wake_from_child(index);
        CHECK(index || woken_count == 1, "FUTEX_WAKE returned %ld, expected 1", woken_count);
        REQUIRE(FINISH_CALL(call) == 0);
    }
}

// When the owner of a priority-inheritance futex exits without a robust list entry, its waiter acquires the
// futex.
#include "check.h"
#include <linux/futex.h>

static atomic_uint futex_word;

static void lock_and_exit(long unused) {
    futex_word = gettid();
    WAIT_UNTIL(futex_word & FUTEX_WAITERS, "FUTEX_LOCK_PI did not set FUTEX_WAITERS");
    sleep_ms(20);
}

int main(void) {
    pthread_t owner = start_thread(lock_and_exit, 0);
    WAIT_UNTIL(futex_word, "the thread did not lock the futex");
    struct timespec deadline = make_deadline(CLOCK_REALTIME, TIMEOUT_MS);
    REQUIRE(syscall(SYS_futex, &futex_word, FUTEX_LOCK_PI_PRIVATE, 0, &deadline) == 0);
    CHECK((futex_word & ~FUTEX_WAITERS) == (gettid() | FUTEX_OWNER_DIED),
          "the futex word is %#x, expected tid %#x with FUTEX_OWNER_DIED", (unsigned)futex_word, gettid());
    join_thread(owner);
}

// futex_waitv waits on private and shared words at once, is woken by FUTEX_WAKE on any of them, returns the
// index of that word, and leaves no waiter queued on the others.
#include "calls.h"
#include <stdint.h>

enum { SYS_WAITV = 449, SIZE_32 = 2, WORD_COUNT = 4 };
static struct {
    uint64_t value, address;
    uint32_t flags, reserved;
} vector[WORD_COUNT];
static int private_words[WORD_COUNT], *words[WORD_COUNT];

static long wait_with_deadline(long count, const struct timespec *deadline) {
    return syscall(SYS_WAITV, vector, count, 0, deadline, CLOCK_MONOTONIC);
}

static long wait_on_words(long count) {
    return wait_with_deadline(count, NULL);
}

static long wake_word(int index) {
    return call_futex(words[index], FUTEX_WAKE | (int)(vector[index].flags & FUTEX_PRIVATE_FLAG), 1);
}

int main(void) {
    if (wait_on_words(0) == -1 && errno != EINVAL)
        return SKIP;
    for (int i = 0; i < WORD_COUNT; i++) {
        words[i] = i < WORD_COUNT - 1 ? &private_words[i] : map_shared_memory(sizeof(int));
        vector[i].address = (uintptr_t)words[i];
        vector[i].flags = SIZE_32 | (i < 2 ? FUTEX_PRIVATE_FLAG : 0);
    }
    for (int count = WORD_COUNT - 1; count <= WORD_COUNT; count++)
        for (int i = 0; i < count; i++) {
            struct call *call = START_BLOCKED_CALL(wait_on_words, count);
            WAIT_UNTIL(wake_word(i) == 1, "no waiter is queued on word %d of %d", i, count);
            REQUIRE(FINISH_CALL(call) == i);
            for (int j = 0; j < WORD_COUNT; j++)
                REQUIRE(wake_word(j) == 0);
        }
    install_handler(SIGUSR1, noop_handler, 0);
    EXPECT_ERRNO(INTERRUPT_CALL(START_BLOCKED_CALL(wait_on_words, WORD_COUNT), SIGUSR1), EINTR);
    struct timespec deadline = make_deadline(CLOCK_MONOTONIC, 5);
    EXPECT_ERRNO(wait_with_deadline(WORD_COUNT, &deadline), ETIMEDOUT);
    EXPECT_ERRNO(wait_on_words(0), EINVAL);
    EXPECT_ERRNO(wait_on_words(129), EINVAL);
    *words[1] = 1;
    EXPECT_ERRNO(wait_on_words(WORD_COUNT), EAGAIN);
    REQUIRE(wake_word(0) == 0);
}

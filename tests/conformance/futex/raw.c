// FUTEX_WAKE wakes FUTEX_WAIT whether each is an inline instruction or a call of syscall(), also through two
// mappings of one page. Wake counts, timeouts and errors match the kernel's.
#include "check.h"
#include <linux/futex.h>

typedef long futex_call(int *word, long op, long value, struct timespec *timeout);

static long call_through_libc(int *word, long op, long value, struct timespec *timeout) {
    long result = syscall(SYS_futex, word, op, value, timeout);
    return result < 0 ? -errno : result;
}

static long call_inline(int *word, long op, long value, struct timespec *timeout) {
    register void *r10 __asm__("r10") = timeout;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "0"((long)SYS_futex), "D"(word), "S"(op), "d"(value), "r"(r10)
                     : "rcx", "r11", "memory");
    return result;
}

static int *wait_word, wait_flags;
static atomic_int woken_count;

static void run_waiter(long id) {
    long result = (id % 2 ? call_through_libc : call_inline)(wait_word, FUTEX_WAIT | wait_flags, 0, NULL);
    CHECK(result == 0, "FUTEX_WAIT returned %ld", result);
    woken_count++;
}

static void wake_individually(futex_call *futex, int *word, int *alias, int flags) {
    pthread_t threads[MAX_THREADS];
    wait_word = word, wait_flags = flags, woken_count = 0;
    start_threads(threads, get_thread_count(), run_waiter);
    sleep_ms(10);
    for (int woken = 1; woken <= get_thread_count(); woken++) {
        long result;
        WAIT_UNTIL((result = futex(alias, FUTEX_WAKE | flags, 1, NULL)), "FUTEX_WAKE finds no waiter");
        CHECK(result == 1, "waking one waiter returned %ld", result);
        WAIT_UNTIL(woken_count == woken, "%d waiters are awake after %d wakes", woken_count, woken);
    }
    join_threads(threads, get_thread_count());
}

static void check_futex_calls(long variant) {
    futex_call *futex = variant ? call_through_libc : call_inline;
    int word[2] = {0}, file = memfd_create("futex", 0), *views[2];
    REQUIRE(ftruncate(file, 4096) == 0);
    for (int i = 0; i < 2; i++)
        views[i] = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    wake_individually(futex, word, word, FUTEX_PRIVATE_FLAG);
    wake_individually(futex, word, word, 0);
    wake_individually(futex, views[0], views[1], 0);

    long start_ms = get_time_ms();
    REQUIRE(futex(word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){0, 20000000}) == -ETIMEDOUT);
    CHECK(get_time_ms() - start_ms >= 20, "FUTEX_WAIT timed out early");
    REQUIRE(futex(word, FUTEX_WAKE_PRIVATE, 1, NULL) == 0);
    REQUIRE(futex(word, FUTEX_WAIT_PRIVATE, 1, NULL) == -EAGAIN);
    REQUIRE(futex(word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){0, -1}) == -EINVAL);
    REQUIRE(futex((int *)((char *)word + 1), FUTEX_WAIT_PRIVATE, 0, NULL) == -EINVAL);
    REQUIRE(futex(NULL, FUTEX_WAIT_PRIVATE, 0, NULL) == -EFAULT);
}

int main(void) {
    join_thread(start_thread(check_futex_calls, 0));
    join_thread(start_thread(check_futex_calls, 1));
}

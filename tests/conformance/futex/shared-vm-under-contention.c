// A mutex loses no wake-up when a CLONE_VM child is created while threads contend for it. A wait that began
// before the clone is not woken spuriously, and the creating thread can still use goro.h.
#include "check.h"
#include "preload/include/goro.h"
#include <linux/futex.h>

enum { THREAD_COUNT = 6, INCREMENT_COUNT = 3000 };

ALLOW_LOCKED_THREADS(THREAD_COUNT + 2, "a concurrent CLONE_VM child requires the kernel-thread mode");

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_long counter;
static atomic_int futex_word, has_child_exited;
static char child_stack[256 << 10] __attribute__((aligned(16)));

static void increment_counter(void) {
    pthread_mutex_lock(&mutex);
    long value = counter;
    if (value % 16 == 0)
        syscall(SYS_sched_yield);
    counter = value + 1;
    pthread_mutex_unlock(&mutex);
}

static atomic_long increment_total;

static void contend_until_child_exits(long unused) {
    for (; !has_child_exited; increment_total++)
        increment_counter();
}

static void wait_once(long unused) {
    REQUIRE(syscall(SYS_futex, &futex_word, FUTEX_WAIT_PRIVATE, 0, NULL) == 0);
    CHECK(futex_word == 1, "FUTEX_WAIT returned before the child's wake-up");
}

static int run_child(void *unused) {
    for (int i = 0; i < INCREMENT_COUNT; i++, increment_total++)
        increment_counter();
    futex_word = 1;
    syscall(SYS_futex, &futex_word, FUTEX_WAKE_PRIVATE, 1);
    return 0;
}

int main(void) {
    pthread_t waiter = start_thread(wait_once, 0);
    sleep_ms(100);
    pthread_t threads[THREAD_COUNT];
    start_threads(threads, THREAD_COUNT, contend_until_child_exits);
    WAIT_UNTIL(counter > INCREMENT_COUNT, "the threads made no progress");
    pid_t child = clone(run_child, child_stack + sizeof child_stack, CLONE_VM | SIGCHLD, NULL);
    REQUIRE(child > 0);
    wait_for_child(child, 0);
    has_child_exited = 1;
    join_threads(threads, THREAD_COUNT);
    join_thread(waiter);
    CHECK(counter == increment_total, "the counter is %ld, expected %ld", (long)counter,
          (long)increment_total);
    struct goro_counters counters;
    REQUIRE(!goro_request || goro_read_counters(&counters) == 0);
}

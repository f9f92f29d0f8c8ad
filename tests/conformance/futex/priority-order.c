// The waiters of a futex, and those of a priority-inheritance mutex, are woken in order of real-time
// priority.
#include "check.h"
#include <linux/futex.h>

enum { THREAD_COUNT = 3 };

ALLOW_LOCKED_THREADS(THREAD_COUNT + 1, "real-time priorities require the kernel-thread mode");

static int futex_word, priority_order[THREAD_COUNT];
static atomic_int woken_count, thread_ids[THREAD_COUNT];
static pthread_mutex_t mutex;

static void set_priority(long index) {
    if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){index + 1}))
        _exit(SKIP);
    thread_ids[index] = gettid();
}

static void record_wakeup(long index) {
    priority_order[woken_count] = index;
    woken_count++;
}

static void wait_on_futex(long index) {
    set_priority(index);
    REQUIRE(syscall(SYS_futex, &futex_word, FUTEX_WAIT_PRIVATE, 0, NULL) == 0);
    record_wakeup(index);
}

static void wait_on_mutex(long index) {
    set_priority(index);
    REQUIRE(pthread_mutex_lock(&mutex) == 0);
    record_wakeup(index);
    REQUIRE(pthread_mutex_unlock(&mutex) == 0);
}

// The threads arrive in order of increasing priority. Nothing that is not real-time delays them.
static void start_waiters(pthread_t *threads, void (*function)(long)) {
    woken_count = 0;
    for (int i = 0; i < THREAD_COUNT; i++) {
        thread_ids[i] = 0;
        threads[i] = start_thread(function, i);
        WAIT_UNTIL(thread_ids[i], "thread %d did not start", i);
        sleep_ms(50);
    }
}

static void expect_priority_order(pthread_t *threads, const char *name) {
    join_threads(threads, THREAD_COUNT);
    for (int i = 0; i < THREAD_COUNT; i++)
        CHECK(priority_order[i] == THREAD_COUNT - 1 - i,
              "wake-up %d of the %s went to thread %d, expected %d", i, name, priority_order[i],
              THREAD_COUNT - 1 - i);
}

int main(void) {
    pthread_t threads[THREAD_COUNT];
    start_waiters(threads, wait_on_futex);
    for (int i = 1; i <= THREAD_COUNT; i++) {
        REQUIRE(syscall(SYS_futex, &futex_word, FUTEX_WAKE_PRIVATE, 1) == 1);
        WAIT_UNTIL(woken_count == i, "FUTEX_WAKE %d woke no thread", i);
    }
    expect_priority_order(threads, "futex");

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    REQUIRE(pthread_mutex_init(&mutex, &attributes) == 0 && pthread_mutex_lock(&mutex) == 0);
    start_waiters(threads, wait_on_mutex);
    REQUIRE(pthread_mutex_unlock(&mutex) == 0);
    expect_priority_order(threads, "mutex");
}

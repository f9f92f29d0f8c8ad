// Each pthread_cond_signal wakes exactly one waiter, and a signal handler neither ends a wait nor loses its
// wake-up. The mutex, of any type, is in use during the wait and is held once afterwards.
#include "calls.h"
#include <setjmp.h>

enum { WAITER_COUNT = 6 };
static pthread_mutex_t mutex;
static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
static int waiting_count, handler_pipe[2];
static atomic_int woken_count, handler_count;
static _Thread_local sigjmp_buf *jump_target;

static void block_in_handler(int sig, siginfo_t *info, void *context) {
    handler_count++;
    read_byte(handler_pipe[0]);
    if (jump_target)
        siglongjmp(*jump_target, 1);
}

static void wait_once(long index) {
    const struct timespec deadline = make_deadline(CLOCK_REALTIME, LONG_TIMEOUT_S * 1000L);
    REQUIRE(pthread_mutex_lock(&mutex) == 0);
    waiting_count++;
    REQUIRE((index % 2 ? pthread_cond_timedwait(&cond, &mutex, &deadline)
                       : pthread_cond_wait(&cond, &mutex)) == 0);
    woken_count++;
    REQUIRE(pthread_mutex_unlock(&mutex) == 0);
}

// glibc runs the wait's cleanup, which locks the mutex.
static void wait_and_jump(long index) {
    sigjmp_buf target;
    jump_target = &target;
    if (sigsetjmp(target, 1))
        REQUIRE(pthread_mutex_unlock(&mutex) == 0);
    else
        wait_once(index);
    jump_target = NULL;
}

static void wait_for_waiters(int count) {
    for (int is_done = 0; !is_done; sched_yield()) {
        REQUIRE(pthread_mutex_lock(&mutex) == 0);
        is_done = waiting_count == count;
        REQUIRE(pthread_mutex_unlock(&mutex) == 0);
    }
}

static void expect_woken(int count) {
    WAIT_UNTIL(woken_count >= count, "%d waiters woke, expected %d", woken_count, count);
    sleep_ms(BLOCK_DELAY_MS);
    CHECK(woken_count == count, "%d waiters woke, expected %d", woken_count, count);
}

static void interrupt_waiter(pthread_t thread) {
    handler_count = 0;
    sleep_ms(BLOCK_DELAY_MS);
    REQUIRE(pthread_kill(thread, SIGUSR1) == 0);
    WAIT_UNTIL(handler_count, "the handler did not run");
}

static void check_mutex_type(int type) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    REQUIRE(pthread_mutex_init(&mutex, &attributes) == 0);
    if (type == PTHREAD_MUTEX_ERRORCHECK)
        REQUIRE(pthread_cond_wait(&cond, &mutex) == EPERM);
    waiting_count = 0;
    woken_count = 0;
    pthread_t threads[WAITER_COUNT];
    start_threads(threads, WAITER_COUNT, wait_once);
    wait_for_waiters(WAITER_COUNT);
    REQUIRE(pthread_cond_signal(&cond) == 0);
    expect_woken(1);
    REQUIRE(pthread_mutex_destroy(&mutex) == EBUSY);
    REQUIRE(pthread_cond_broadcast(&cond) == 0);
    join_threads(threads, WAITER_COUNT);

    waiting_count = 0;
    woken_count = 0;
    pthread_t thread = start_thread(wait_once, type);
    wait_for_waiters(1);
    interrupt_waiter(thread);
    write_byte(handler_pipe[1], 0);
    expect_woken(0);
    interrupt_waiter(thread);
    REQUIRE(pthread_cond_signal(&cond) == 0);
    write_byte(handler_pipe[1], 0);
    join_thread(thread);
    REQUIRE(pthread_mutex_destroy(&mutex) == 0);
}

int main(void) {
    REQUIRE(pipe(handler_pipe) == 0);
    install_handler(SIGUSR1, block_in_handler, 0);
    const int types[] = {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ERRORCHECK,
                         PTHREAD_MUTEX_ADAPTIVE_NP};
    for (int i = 0; i < ARRAY_SIZE(types); i++)
        check_mutex_type(types[i]);

    REQUIRE(pthread_mutex_init(&mutex, NULL) == 0);
    waiting_count = 0;
    woken_count = 0;
    pthread_t jumper = start_thread(wait_and_jump, 0);
    wait_for_waiters(1);
    interrupt_waiter(jumper);
    write_byte(handler_pipe[1], 0);
    join_thread(jumper);
    pthread_t thread = start_thread(wait_once, 0);
    wait_for_waiters(2);
    REQUIRE(pthread_cond_signal(&cond) == 0);
    expect_woken(1);
    join_thread(thread);
}

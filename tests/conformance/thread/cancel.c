// Cancellation terminates a thread at a blocking cancellation point, or anywhere if asynchronous, and runs
// its cleanup handlers in order. It stays pending while disabled and during pthread_mutex_lock.
#include "check.h"

enum {
    READ,
    ACCEPT,
    SLEEP,
    POLL,
    SEM,
    COND,
    SIGWAIT,
    ASYNC_SPIN,
    ASYNC_MUTEX,
    DISABLED,
    MUTEX,
    VARIANT_COUNT
};
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, held_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t unsignaled = PTHREAD_COND_INITIALIZER;
static atomic_int ready_count, cleanup_counts[VARIANT_COUNT], call_returned[VARIANT_COUNT];
static int idle_pipe[2], release_pipe[2], listener;
static __thread long variant;
static sem_t sem;

static void run_cleanup(void *stage) {
    if (variant == COND && !stage)
        CHECK(!pthread_mutex_unlock(&lock), "a cancelled wait did not reacquire its mutex");
    sleep_ms(1);
    CHECK(cleanup_counts[variant]++ == (long)stage, "cleanup handlers ran out of order");
}

static void call_blocking(void) {
    sigset_t set = make_signal_set(SIGUSR1);
    if (variant == ASYNC_SPIN || variant == ASYNC_MUTEX)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    if (variant == DISABLED)
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    if (variant == COND)
        pthread_mutex_lock(&lock);
    ready_count++;
    switch (variant) {
    case READ:
        read_byte(idle_pipe[0]);
        break;
    case ACCEPT:
        accept(listener, NULL, NULL);
        break;
    case SLEEP:
        sleep(60);
        break;
    case POLL:
        poll(NULL, 0, -1);
        break;
    case SEM:
        sem_wait(&sem);
        break;
    case COND:
        for (;;)
            pthread_cond_wait(&unsignaled, &lock);
    case SIGWAIT:
        sigwaitinfo(&set, NULL);
        break;
    case ASYNC_SPIN:
        for (;;)
            __asm__ volatile("");
    case DISABLED:
        read_byte(release_pipe[0]), pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
        break;
    default:
        pthread_mutex_lock(&held_mutex), pthread_mutex_unlock(&held_mutex);
    }
    call_returned[variant] = 1;
    pthread_testcancel();
}

static void run_worker(long id) {
    variant = id;
    pthread_cleanup_push(run_cleanup, (void *)1);
    pthread_cleanup_push(run_cleanup, (void *)0);
    call_blocking();
    pthread_cleanup_pop(0);
    pthread_cleanup_pop(0);
}

int main(void) {
    pthread_t threads[VARIANT_COUNT];
    struct sockaddr_in addr;
    listener = open_tcp_listener(&addr);
    REQUIRE(!pipe(idle_pipe) && !pipe(release_pipe) && !sem_init(&sem, 0, 0) &&
            !pthread_mutex_lock(&held_mutex));
    start_threads(threads, VARIANT_COUNT, run_worker);
    WAIT_UNTIL(ready_count == VARIANT_COUNT, "only %d threads started", ready_count);
    sleep_ms(20);
    for (int i = 0; i < VARIANT_COUNT; i++)
        REQUIRE(pthread_cancel(threads[i]) == 0);
    for (int i = 0; i < VARIANT_COUNT; i++) {
        if (i == DISABLED)
            sleep_ms(20), write_byte(release_pipe[1], 0), pthread_mutex_unlock(&held_mutex);
        WAIT_UNTIL(cleanup_counts[i] == 2, "the thread in wait %d was not cancelled", i);
        REQUIRE(join_thread(threads[i]) == PTHREAD_CANCELED);
        CHECK(call_returned[i] == (i >= DISABLED), "wait %d was cancelled at the wrong point", i);
    }
    write_byte(idle_pipe[1], 'x');
    sleep_ms(5);
    CHECK(poll(&(struct pollfd){idle_pipe[0], POLLIN}, 1, 0) == 1,
          "a cancelled read consumed data afterwards");
}

// C11 threads: a call_once function that blocks, mutexes, condition variables, thread-specific storage with
// destructors, timed waits, and results from both return and thrd_exit.
#include "check.h"
#include <threads.h>

static once_flag once = ONCE_FLAG_INIT;
static mtx_t lock;
static cnd_t changed, unsignaled;
static tss_t key;
static int sequence;
static atomic_int init_count, destroyed_count;

static void initialize_once(void) {
    thrd_sleep(&(struct timespec){0, 20000000}, NULL);
    init_count++;
}

static void destroy_value(void *value) {
    destroyed_count++;
}

static int run_worker(void *arg) {
    int id = (long)arg;
    call_once(&once, initialize_once);
    CHECK(init_count == 1, "call_once returned with %d initialisations done", init_count);
    tss_set(key, &id);
    REQUIRE(mtx_lock(&lock) == thrd_success);
    while (sequence != get_thread_count() - 1 - id)
        REQUIRE(cnd_wait(&changed, &lock) == thrd_success);
    sequence++;
    cnd_broadcast(&changed);
    struct timespec deadline = make_deadline(CLOCK_REALTIME, 5);
    while (cnd_timedwait(&unsignaled, &lock, &deadline) == thrd_success) {
    }
    CHECK(get_clock_ms(CLOCK_REALTIME) >= deadline.tv_sec * 1000 + deadline.tv_nsec / 1000000,
          "cnd_timedwait ended early");
    mtx_unlock(&lock);
    thrd_yield();
    CHECK(tss_get(key) == &id, "thread %d reads another thread's storage", id);
    if (id % 2)
        thrd_exit(-id);
    return -id;
}

int main(void) {
    thrd_t threads[MAX_THREADS];
    mtx_init(&lock, mtx_timed | mtx_recursive);
    cnd_init(&changed);
    cnd_init(&unsignaled);
    tss_create(&key, destroy_value);
    for (long i = 0; i < get_thread_count(); i++)
        REQUIRE(thrd_create(&threads[i], run_worker, (void *)i) == thrd_success);
    for (int i = 0, result; i < get_thread_count(); i++)
        REQUIRE(thrd_join(threads[i], &result) == thrd_success && result == -i);
    CHECK(destroyed_count == get_thread_count(), "%d of %d destructors ran", destroyed_count,
          get_thread_count());
}

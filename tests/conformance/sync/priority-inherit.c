// A priority-inheritance mutex provides exclusion, ownership transfer and timeouts while its owner sleeps,
// and works with a condition variable.
#include "check.h"

static pthread_mutex_t lock;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int total, sequence;

static void run_non_owner(long id) {
    long start_ms = get_time_ms();
    struct timespec deadline = make_deadline(CLOCK_REALTIME, 20);
    REQUIRE(pthread_mutex_trylock(&lock) == EBUSY);
    REQUIRE(pthread_mutex_timedlock(&lock, &deadline) == ETIMEDOUT);
    CHECK(get_time_ms() - start_ms >= 19, "the timed lock timed out early");
    REQUIRE(pthread_mutex_unlock(&lock) == EPERM);
}

static void run_owner(long id) {
    REQUIRE(pthread_mutex_lock(&lock) == 0);
    run_threads(4, run_non_owner);
    REQUIRE(pthread_mutex_unlock(&lock) == 0);
}

static void run_worker(long id) {
    for (int i = 0; i < 10; i++) {
        REQUIRE(pthread_mutex_lock(&lock) == 0);
        int before = total;
        usleep(100);
        total = before + 1;
        REQUIRE(pthread_mutex_unlock(&lock) == 0);
    }
    REQUIRE(pthread_mutex_lock(&lock) == 0);
    while (sequence != get_thread_count() - 1 - id)
        REQUIRE(pthread_cond_wait(&changed, &lock) == 0);
    sequence++;
    pthread_cond_broadcast(&changed);
    REQUIRE(pthread_mutex_unlock(&lock) == 0);
}

int main(void) {
    pthread_mutexattr_t attr;
    pthread_mutexattr_init(&attr);
    pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
    pthread_mutexattr_settype(&attr, PTHREAD_MUTEX_ERRORCHECK);
    REQUIRE(pthread_mutex_init(&lock, &attr) == 0);
    run_threads(1, run_owner);
    run_threads(get_thread_count(), run_worker);
    CHECK(total == 10 * get_thread_count(), "%d of %d increments were counted", total,
          10 * get_thread_count());
}

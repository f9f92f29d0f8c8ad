// __thread data, errno and pthread_self keep their values and addresses across blocking calls, and every new
// thread starts with the initial values.
#include "check.h"

static __thread volatile long tls_value = -1, tls_zeroed;
static pthread_t (*volatile get_self)(void) = pthread_self;
static int *(*volatile get_errno_address)(void) = __errno_location;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

__attribute__((noipa)) static volatile long *get_tls_address(void) {
    return &tls_value;
}

static void call_blocking(int variant) {
    switch (variant) {
    case 0:
        usleep(200);
        break;
    case 1:
        sched_yield();
        break;
    case 2:
        poll(NULL, 0, 1);
        break;
    case 3:
        pthread_barrier_wait(&barrier);
        break;
    case 4:
        pthread_mutex_lock(&lock), usleep(50), pthread_mutex_unlock(&lock);
        break;
    }
}

static void run_worker(long id) {
    CHECK(tls_value == -1 && tls_zeroed == 0, "a new thread started with stale TLS");
    volatile long *address = get_tls_address();
    volatile int *error = get_errno_address();
    pthread_t own_handle = get_self();
    sem_t unsignaled;
    sem_init(&unsignaled, 0, 0);
    for (int round = 0; round < 30; round++) {
        tls_value = tls_zeroed = id * 100 + round;
        *error = 1000 + id;
        call_blocking(round % 5);
        CHECK(*get_errno_address() == 1000 + id, "blocking call %d changed errno to %d", round % 5, errno);
        CHECK(tls_value == id * 100 + round, "thread %ld reads another thread's TLS", id);
        CHECK(get_tls_address() == address && get_errno_address() == error,
              "the address of a TLS variable changed");
        CHECK(pthread_equal(get_self(), own_handle), "pthread_self changed");
        struct timespec deadline = make_deadline(CLOCK_REALTIME, 0);
        CHECK(sem_timedwait(&unsignaled, &deadline) == -1 && *error == ETIMEDOUT, "a timeout set errno to %d",
              *error);
    }
}

int main(void) {
    pthread_barrier_init(&barrier, NULL, get_thread_count());
    run_threads(get_thread_count(), run_worker);
    run_threads(get_thread_count(), run_worker);
    CHECK(tls_value == -1, "the main thread's TLS was overwritten");
}

// Under a random mix of blocking, try and timed locking, with signals arriving, every lock type provides
// exclusion, no timeout expires early, and no wake-up is lost.
#include "property.h"

enum { THREAD_COUNT = 8, STEP_COUNT = 400, MUTEX_COUNT = 4, PERMIT_COUNT = 3, BARRIER_INTERVAL = 100 };
static pthread_mutex_t mutexes[MUTEX_COUNT];
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t token_available = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static pthread_t threads[THREAD_COUNT];
static sem_t permits;
static atomic_int holders[MUTEX_COUNT], readers, writers, permit_holders, serial_thread_count;
static int tokens = 2;

static struct timespec make_random_deadline(void) {
    struct timespec t;
    clock_gettime(CLOCK_REALTIME, &t);
    t.tv_nsec += get_random_below(200000);
    return (struct timespec){t.tv_sec + t.tv_nsec / 1000000000, t.tv_nsec % 1000000000};
}

static int has_passed(struct timespec deadline) {
    struct timespec t;
    clock_gettime(CLOCK_REALTIME, &t);
    return t.tv_sec > deadline.tv_sec || (t.tv_sec == deadline.tv_sec && t.tv_nsec >= deadline.tv_nsec);
}

static void run_critical_section(atomic_int *count, int max_count) {
    REQUIRE_PROPERTY(++*count <= max_count);
    delay_randomly();
    --*count;
}

static void use_mutex(void) {
    int index = get_random_below(MUTEX_COUNT), method = get_random_below(3);
    pthread_mutex_t *mutex = &mutexes[index];
    struct timespec deadline = make_random_deadline();
    int error = method == 0   ? pthread_mutex_lock(mutex)
                : method == 1 ? pthread_mutex_trylock(mutex)
                              : pthread_mutex_timedlock(mutex, &deadline);
    REQUIRE_PROPERTY(!error || (method == 1 && error == EBUSY) ||
                     (method == 2 && error == ETIMEDOUT && has_passed(deadline)));
    if (error)
        return;
    run_critical_section(&holders[index], 1);
    REQUIRE_PROPERTY(pthread_mutex_unlock(mutex) == 0);
}

static void use_rwlock(void) {
    int method = get_random_below(4), is_writer = method < 2;
    struct timespec deadline = make_random_deadline();
    int error = method == 0   ? pthread_rwlock_wrlock(&rwlock)
                : method == 1 ? pthread_rwlock_timedwrlock(&rwlock, &deadline)
                : method == 2 ? pthread_rwlock_rdlock(&rwlock)
                              : pthread_rwlock_timedrdlock(&rwlock, &deadline);
    REQUIRE_PROPERTY(!error || (method % 2 && error == ETIMEDOUT && has_passed(deadline)));
    if (error)
        return;
    REQUIRE_PROPERTY(!writers && (!is_writer || !readers));
    run_critical_section(is_writer ? &writers : &readers, is_writer ? 1 : THREAD_COUNT);
    REQUIRE_PROPERTY(pthread_rwlock_unlock(&rwlock) == 0);
}

static void use_semaphore(void) {
    struct timespec deadline = make_random_deadline();
    if (get_random_below(2) ? sem_wait(&permits) : sem_timedwait(&permits, &deadline)) {
        REQUIRE_PROPERTY(errno == EINTR || (errno == ETIMEDOUT && has_passed(deadline)));
        return;
    }
    run_critical_section(&permit_holders, PERMIT_COUNT);
    REQUIRE_PROPERTY(sem_post(&permits) == 0);
}

static void use_condition(void) {
    pthread_mutex_lock(mutexes);
    while (!tokens) {
        struct timespec deadline = make_random_deadline();
        int error = get_random_below(2) ? pthread_cond_wait(&token_available, mutexes)
                                        : pthread_cond_timedwait(&token_available, mutexes, &deadline);
        REQUIRE_PROPERTY(!error || (error == ETIMEDOUT && has_passed(deadline)));
    }
    tokens--;
    pthread_mutex_unlock(mutexes);
    delay_randomly();
    pthread_mutex_lock(mutexes);
    tokens++;
    pthread_cond_broadcast(&token_available);
    pthread_mutex_unlock(mutexes);
}

static void signal_random_thread(void) {
    REQUIRE_PROPERTY(pthread_kill(threads[get_random_below(THREAD_COUNT)], SIGUSR1) == 0);
}

static void run_worker(long id) {
    static void (*const operations[])(void) = {use_mutex,     use_mutex,     use_rwlock,
                                               use_semaphore, use_condition, signal_random_thread};
    select_random_stream(id);
    threads[id] = pthread_self();
    for (int step = 0; step < STEP_COUNT; step++) {
        if (step % BARRIER_INTERVAL == 0)
            serial_thread_count += pthread_barrier_wait(&barrier) != 0;
        operations[get_random_below(ARRAY_SIZE(operations))]();
    }
    pthread_barrier_wait(&barrier);
}

static void run_random_program(void) {
    int remaining;
    for (int i = 0; i < MUTEX_COUNT; i++) {
        pthread_mutexattr_t attr;
        pthread_mutexattr_init(&attr);
        pthread_mutexattr_settype(&attr,
                                  get_random_below(2) ? PTHREAD_MUTEX_ERRORCHECK : PTHREAD_MUTEX_NORMAL);
        pthread_mutexattr_setprotocol(&attr, i & 1 ? PTHREAD_PRIO_INHERIT : PTHREAD_PRIO_NONE);
        pthread_mutexattr_setrobust(&attr, i & 2 ? PTHREAD_MUTEX_ROBUST : PTHREAD_MUTEX_STALLED);
        REQUIRE_PROPERTY(pthread_mutex_init(&mutexes[i], &attr) == 0);
    }
    serial_thread_count = 0;
    run_threads(THREAD_COUNT, run_worker);
    REQUIRE_PROPERTY(sem_getvalue(&permits, &remaining) == 0 && remaining == PERMIT_COUNT && tokens == 2 &&
                     serial_thread_count == STEP_COUNT / BARRIER_INTERVAL);
}

int main(int argc, char **argv) {
    install_handler(SIGUSR1, noop_handler, 0);
    sem_init(&permits, 0, PERMIT_COUNT);
    pthread_barrier_init(&barrier, NULL, THREAD_COUNT);
    return run_seeds(argc, argv, run_random_program);
}

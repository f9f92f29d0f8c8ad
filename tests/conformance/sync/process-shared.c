// Process-shared mutexes, condition variables, semaphores and barriers work between two threaded processes,
// and no thread is treated as the owner of an errorcheck or recursive mutex that it does not hold.
#include "check.h"

enum { THREAD_COUNT = 6, ROUND_COUNT = 10 };

static struct {
    pthread_mutex_t owned[2 * THREAD_COUNT][2], lock;
    pthread_cond_t changed;
    pthread_barrier_t barrier;
    sem_t semaphores[2];
    int sequence;
} * shared;
static int process_index;

static void run_worker(long id) {
    int own_index = 2 * id + process_index;
    pthread_mutex_t *errorcheck = &shared->owned[own_index][0], *recursive = &shared->owned[own_index][1];
    REQUIRE(!pthread_mutex_lock(errorcheck) && !pthread_mutex_lock(recursive));
    pthread_barrier_wait(&shared->barrier);
    for (int other_index = 0; other_index < 2 * THREAD_COUNT; other_index++)
        for (int kind = 0; kind < 2 && other_index != own_index; kind++) {
            CHECK(pthread_mutex_trylock(&shared->owned[other_index][kind]) == EBUSY,
                  "thread %d locked the mutex of thread %d", own_index, other_index);
            CHECK(pthread_mutex_unlock(&shared->owned[other_index][kind]) == EPERM,
                  "thread %d unlocked the mutex of thread %d", own_index, other_index);
        }
    pthread_barrier_wait(&shared->barrier);
    REQUIRE(pthread_mutex_lock(errorcheck) == EDEADLK && pthread_mutex_trylock(recursive) == 0);
    REQUIRE(!pthread_mutex_unlock(errorcheck) && !pthread_mutex_unlock(recursive) &&
            !pthread_mutex_unlock(recursive));

    for (int round = 0; round < ROUND_COUNT; round++) {
        struct timespec deadline = make_deadline(CLOCK_REALTIME, TIMEOUT_MS);
        REQUIRE(pthread_mutex_lock(&shared->lock) == 0);
        while (shared->sequence % (2 * THREAD_COUNT) != own_index)
            CHECK(!pthread_cond_timedwait(&shared->changed, &shared->lock, &deadline),
                  "a broadcast was lost");
        shared->sequence++;
        pthread_cond_broadcast(&shared->changed);
        REQUIRE(pthread_mutex_unlock(&shared->lock) == 0);
        sem_post(&shared->semaphores[!process_index]);
        CHECK(!sem_timedwait(&shared->semaphores[process_index], &deadline), "a post was lost");
    }
}

static void init_mutex(pthread_mutex_t *mutex, int type) {
    pthread_mutexattr_t attr;
    pthread_mutexattr_init(&attr);
    pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_settype(&attr, type);
    REQUIRE(pthread_mutex_init(mutex, &attr) == 0);
}

int main(void) {
    shared = map_shared_memory(sizeof *shared);
    init_mutex(&shared->lock, PTHREAD_MUTEX_ERRORCHECK);
    for (int i = 0; i < 2 * THREAD_COUNT; i++) {
        init_mutex(&shared->owned[i][0], PTHREAD_MUTEX_ERRORCHECK);
        init_mutex(&shared->owned[i][1], PTHREAD_MUTEX_RECURSIVE);
    }
    pthread_condattr_t cond;
    pthread_condattr_init(&cond);
    pthread_condattr_setpshared(&cond, PTHREAD_PROCESS_SHARED);
    pthread_cond_init(&shared->changed, &cond);
    pthread_barrierattr_t barrier;
    pthread_barrierattr_init(&barrier);
    pthread_barrierattr_setpshared(&barrier, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &barrier, 2 * THREAD_COUNT);
    for (int i = 0; i < 2; i++)
        sem_init(&shared->semaphores[i], 1, 0);

    pid_t child = fork_checked();
    process_index = !child;
    run_threads(THREAD_COUNT, run_worker);
    if (child)
        wait_for_child(child, 0);
}

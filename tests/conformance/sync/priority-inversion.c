// On one CPU, the low-priority holder of a PTHREAD_PRIO_INHERIT mutex inherits the priority of a
// high-priority waiter, so it preempts a CPU-bound medium-priority thread and unlocks the mutex.
#include "check.h"

ALLOW_LOCKED_THREADS(4, "real-time priorities require the kernel-thread mode");

enum { LOW_PRIORITY = 1, MEDIUM_PRIORITY, HIGH_PRIORITY, MAX_SPIN_MS = 300 };

static pthread_mutex_t mutex;
static sem_t thread_ready, low_resumed, medium_resumed, high_resumed;
static cpu_set_t single_cpu;
static atomic_int has_high_locked;

static void set_scheduling(int priority) {
    REQUIRE(sched_setaffinity(0, sizeof single_cpu, &single_cpu) == 0);
    if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){priority}))
        _exit(SKIP);
}

static void wait_on_semaphore(sem_t *semaphore) {
    struct timespec deadline = make_deadline(CLOCK_MONOTONIC, 1000);
    REQUIRE(sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) == 0);
}

static void run_low_priority(long unused) {
    set_scheduling(LOW_PRIORITY);
    REQUIRE(pthread_mutex_lock(&mutex) == 0);
    sem_post(&thread_ready);
    wait_on_semaphore(&low_resumed);
    REQUIRE(pthread_mutex_unlock(&mutex) == 0);
}

static void run_medium_priority(long unused) {
    set_scheduling(MEDIUM_PRIORITY);
    sem_post(&thread_ready);
    wait_on_semaphore(&medium_resumed);
    sem_post(&low_resumed);
    sem_post(&high_resumed);
    for (long end_ms = get_time_ms() + MAX_SPIN_MS; !has_high_locked && get_time_ms() < end_ms;) {
    }
    CHECK(has_high_locked,
          "the priority %d thread did not acquire the mutex while the priority %d thread ran for %d ms",
          HIGH_PRIORITY, MEDIUM_PRIORITY, MAX_SPIN_MS);
}

static void run_high_priority(long unused) {
    set_scheduling(HIGH_PRIORITY);
    sem_post(&thread_ready);
    wait_on_semaphore(&high_resumed);
    REQUIRE(pthread_mutex_lock(&mutex) == 0);
    has_high_locked = 1;
    REQUIRE(pthread_mutex_unlock(&mutex) == 0);
}

int main(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    if (pthread_mutex_init(&mutex, &attributes))
        return SKIP;
    sem_t *semaphores[] = {&thread_ready, &low_resumed, &medium_resumed, &high_resumed, NULL};
    for (sem_t **semaphore = semaphores; *semaphore; semaphore++)
        sem_init(*semaphore, 0, 0);
    CPU_SET(sched_getcpu(), &single_cpu);

    void (*functions[])(long) = {run_low_priority, run_medium_priority, run_high_priority};
    pthread_t threads[ARRAY_SIZE(functions)];
    for (int i = 0; i < ARRAY_SIZE(functions); i++) {
        threads[i] = start_thread(functions[i], 0);
        wait_on_semaphore(&thread_ready);
    }
    sem_post(&medium_resumed);
    join_threads(threads, ARRAY_SIZE(threads));
}

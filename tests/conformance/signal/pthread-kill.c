// A thread-directed signal runs its handler on the target thread, whether that is blocked or spinning.
// Real-time signals are queued in order with their values, and raise is synchronous.
#include "check.h"

enum { VARIANT_COUNT = 6, THREAD_COUNT = 3 * VARIANT_COUNT, QUEUED_PER_THREAD = 20 };
static __thread long thread_index = -1;
static atomic_int ready_count, stop, kill_counts[THREAD_COUNT], queued_counts[THREAD_COUNT];
static pthread_mutex_t held_mutex = PTHREAD_MUTEX_INITIALIZER, lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int release_pipe[2];

static void handle_kill(int sig, siginfo_t *info, void *context) {
    CHECK(thread_index >= 0, "the handler ran outside its target thread");
    CHECK(info->si_code == SI_TKILL && info->si_pid == getpid(), "si_code %d, si_pid %d", info->si_code,
          info->si_pid);
    kill_counts[thread_index]++;
}

static void handle_queued_signal(int sig, siginfo_t *info, void *context) {
    CHECK(thread_index >= 0 && info->si_code == SI_QUEUE, "wrong thread or si_code %d", info->si_code);
    CHECK(info->si_int == thread_index * 100 + queued_counts[thread_index],
          "thread %ld received value %d out of order", thread_index, info->si_int);
    queued_counts[thread_index]++;
}

static void run_worker(long id) {
    char byte;
    thread_index = id;
    raise(SIGUSR1);
    CHECK(kill_counts[id] == 1, "raise returned before its handler ran");
    ready_count++;
    switch (id % VARIANT_COUNT) {
    case 0:
        while (!stop) {
        }
        break;
    case 1:
        REQUIRE(read(release_pipe[0], &byte, 1) == 0);
        break;
    case 2:
        while (poll(&(struct pollfd){release_pipe[0], POLLIN}, 1, -1) < 1) {
        }
        break;
    case 3:
        pthread_mutex_lock(&held_mutex), pthread_mutex_unlock(&held_mutex);
        break;
    case 4:
        while (!stop)
            usleep(50000);
        break;
    case 5:
        pthread_mutex_lock(&lock);
        while (!stop)
            pthread_cond_wait(&changed, &lock);
        pthread_mutex_unlock(&lock);
    }
    CHECK(stop, "a signal ended wait %ld", id % VARIANT_COUNT);
}

int main(void) {
    pthread_t threads[THREAD_COUNT];
    REQUIRE(pipe(release_pipe) == 0);
    install_handler(SIGUSR1, handle_kill, SA_RESTART);
    install_handler(SIGRTMIN, handle_queued_signal, SA_RESTART);
    pthread_mutex_lock(&held_mutex);
    start_threads(threads, THREAD_COUNT, run_worker);
    WAIT_UNTIL(ready_count == THREAD_COUNT, "only %d threads started", ready_count);
    sleep_ms(10);
    for (int i = 0; i < THREAD_COUNT; i++) {
        REQUIRE(pthread_kill(threads[i], SIGUSR1) == 0);
        WAIT_UNTIL(kill_counts[i] == 2, "a thread in wait %d did not receive its signal", i % VARIANT_COUNT);
    }
    for (int i = 0; i < THREAD_COUNT * QUEUED_PER_THREAD; i++)
        REQUIRE(pthread_sigqueue(threads[i % THREAD_COUNT], SIGRTMIN,
                                 (union sigval){.sival_int = i % THREAD_COUNT * 100 + i / THREAD_COUNT}) ==
                0);
    for (int i = 0; i < THREAD_COUNT; i++)
        WAIT_UNTIL(queued_counts[i] == QUEUED_PER_THREAD, "thread %d received %d queued signals", i,
                   queued_counts[i]);
    pthread_mutex_lock(&lock);
    stop = 1;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    pthread_mutex_unlock(&held_mutex);
    close(release_pipe[1]);
    join_threads(threads, THREAD_COUNT);
}

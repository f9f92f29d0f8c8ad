// The subject of the guest tests. Reads one command per line from stdin, and prints one line for each:
//   procs     the number of Ps, or -1 on native threads
//   affinity  the smallest CPU count in the affinity mask of any worker thread
//   block     "done", after all workers have contended for a file lock, which makes their Ms hand off their
//   Ps
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "preload/include/goro.h"

enum { WORKER_COUNT = 16, LOCK_ITERATIONS = 50, TICK_INTERVAL_US = 5000 };

static pthread_barrier_t barrier;
static void (*worker_task)(long worker_index);
static int cpu_counts[WORKER_COUNT];
static atomic_int contender_count;

static void record_cpu_count(long worker_index) {
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask))
        err(1, "sched_getaffinity in worker %ld", worker_index);
    cpu_counts[worker_index] = CPU_COUNT(&mask);
}

// Odd workers stay runnable, so that a P still has work when an even worker blocks in flock.
static void contend_for_file_lock(long worker_index) {
    if (worker_index % 2) {
        while (contender_count)
            sched_yield();
        return;
    }
    int fd = open("lock", O_RDWR | O_CREAT, 0600);
    if (fd < 0)
        err(1, "open(\"lock\")");
    for (int i = 0; i < LOCK_ITERATIONS; i++) {
        if (flock(fd, LOCK_EX) || usleep(100) || flock(fd, LOCK_UN))
            err(1, "flock(fd=%d) or usleep in worker %ld", fd, worker_index);
    }
    close(fd);
    contender_count--;
}

static void *run_worker(void *worker_index) {
    for (;;) {
        pthread_barrier_wait(&barrier);
        worker_task((long)worker_index);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

// Keeps the scheduler active between commands.
static void *run_ticker(void *argument) {
    for (;;)
        usleep(TICK_INTERVAL_US);
    return argument;
}

static void start_thread(void *(*function)(void *), long argument) {
    pthread_t thread;
    int error = pthread_create(&thread, NULL, function, (void *)argument);
    if (error)
        errx(1, "pthread_create: %s", strerror(error));
}

static void run_on_all_workers(void (*task)(long)) {
    worker_task = task;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static int get_min_cpu_count(void) {
    int min_count = CPU_SETSIZE;
    run_on_all_workers(record_cpu_count);
    for (int i = 0; i < WORKER_COUNT; i++)
        min_count = cpu_counts[i] < min_count ? cpu_counts[i] : min_count;
    return min_count;
}

int main(void) {
    pthread_barrier_init(&barrier, NULL, WORKER_COUNT + 1);
    start_thread(run_ticker, 0);
    for (long i = 0; i < WORKER_COUNT; i++)
        start_thread(run_worker, i);

    for (char command[32]; scanf("%31s", command) == 1;) {
        if (!strcmp(command, "procs")) {
            dprintf(STDOUT_FILENO, "%d\n", goro_get_procs());
        } else if (!strcmp(command, "affinity")) {
            dprintf(STDOUT_FILENO, "%d\n", get_min_cpu_count());
        } else if (!strcmp(command, "block")) {
            contender_count = WORKER_COUNT / 2;
            run_on_all_workers(contend_for_file_lock);
            dprintf(STDOUT_FILENO, "done\n");
        } else {
            errx(2, "unknown command '%s'", command);
        }
    }
}

// usage: start-threads wait|spin|flock|flock-spin COUNT [BEFORE [AFTER]]
// Starts COUNT threads that wait on a condition variable, spin, block in flock on the file "lock", or block
// in flock and then spin. Prints "ready", and exits at the end of stdin.
// BEFORE and AFTER are NAME=VALUE strings for putenv, applied before and after the first pthread_create.
#include "../support/check.h"
#include <sys/file.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t stop_condition = PTHREAD_COND_INITIALIZER;
static atomic_int should_stop;
static sem_t started;

static void wait_for_stop(long id) {
    pthread_mutex_lock(&mutex);
    sem_post(&started);
    while (!should_stop)
        pthread_cond_wait(&stop_condition, &mutex);
    pthread_mutex_unlock(&mutex);
}

static void spin_until_stop(long id) {
    sem_post(&started);
    while (!should_stop) {
    }
}

static void acquire_file_lock(long id) {
    sem_post(&started);
    int fd = open("lock", O_RDONLY);
    REQUIRE(flock(fd, LOCK_SH) == 0);
    close(fd);
}

static void acquire_file_lock_and_spin(long id) {
    acquire_file_lock(id);
    dprintf(1, "acquired\n");
    while (!should_stop) {
    }
}

int main(int argc, char **argv) {
    REQUIRE(argc >= 3);
    void (*thread_function)(long) = !strcmp(argv[1], "spin")         ? spin_until_stop
                                    : !strcmp(argv[1], "flock")      ? acquire_file_lock
                                    : !strcmp(argv[1], "flock-spin") ? acquire_file_lock_and_spin
                                                                     : wait_for_stop;
    int count = atoi(argv[2]);
    pthread_t *threads = calloc(count + 1, sizeof *threads);
    REQUIRE(threads && sem_init(&started, 0, 0) == 0);

    REQUIRE(argc < 4 || putenv(argv[3]) == 0);
    for (int i = 0; i < count; i++) {
        threads[i] = start_thread(thread_function, i);
        REQUIRE(i > 0 || argc < 5 || putenv(argv[4]) == 0);
    }
    for (int i = 0; i < count; i++)
        REQUIRE(sem_wait(&started) == 0);
    dprintf(1, "ready\n");
    while (getchar() != EOF) {
    }

    pthread_mutex_lock(&mutex);
    should_stop = 1;
    pthread_cond_broadcast(&stop_condition);
    pthread_mutex_unlock(&mutex);
    join_threads(threads, count);
    free(threads);
}

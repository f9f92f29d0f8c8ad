// usage: count-max-threads STACK_KIB
// Creates threads until pthread_create returns EAGAIN, then joins them. Does so twice, and prints the smaller
// count. The threads do not call malloc, because its arenas would use most of the address space.
#include "../support/check.h"

enum { MAX_COUNT = 5000 };
static sem_t release_semaphore;

static void *wait_for_release(void *arg) {
    REQUIRE(sem_wait(&release_semaphore) == 0);
    sleep_ms(1);
    return arg;
}

static int count_max_threads(const pthread_attr_t *attr) {
    static pthread_t threads[MAX_COUNT];
    int count = 0, error;
    while (!(error = pthread_create(&threads[count], attr, wait_for_release, &threads[count])))
        CHECK(++count < MAX_COUNT, "%d threads started without EAGAIN", count);
    CHECK(error == EAGAIN, "pthread_create returned %d after %d threads", error, count);
    for (int i = 0; i < count; i++)
        REQUIRE(sem_post(&release_semaphore) == 0);
    for (int i = 0; i < count; i++)
        REQUIRE(join_thread(threads[i]) == &threads[i]);
    return count;
}

int main(int argc, char **argv) {
    pthread_attr_t attr;
    pthread_attr_init(&attr);
    REQUIRE(argc == 2 && pthread_attr_setstacksize(&attr, atol(argv[1]) << 10) == 0 &&
            sem_init(&release_semaphore, 0, 0) == 0);
    int first_count = count_max_threads(&attr), second_count = count_max_threads(&attr);
    dprintf(1, "%d\n", first_count < second_count ? first_count : second_count);
}

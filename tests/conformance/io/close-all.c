// After every descriptor above 2 is closed (by close_range, closefrom, a loop or an iteration over
// /proc/self/fd), waiting threads still wake and blocking I/O still works.
#include "check.h"
#include <dirent.h>

static sem_t start_semaphore;

static void write_byte_after_delay(long fd) {
    sleep_ms(5);
    write_byte(fd, 'x');
}

static void exchange_byte(long id) {
    int fds[2];
    open_unix_pair(fds);
    pthread_t thread = start_thread(write_byte_after_delay, fds[1]);
    REQUIRE(read_byte(fds[0]) == 'x');
    join_thread(thread);
}

static void wait_then_exchange(long id) {
    if (id % 2)
        sleep_ms(30);
    sem_wait(&start_semaphore);
    exchange_byte(id);
}

static void close_listed_fds(void) {
    DIR *dir = opendir("/proc/self/fd");
    REQUIRE(dir);
    for (struct dirent *entry; (entry = readdir(dir));)
        if (atoi(entry->d_name) > 2 && atoi(entry->d_name) != dirfd(dir))
            close(atoi(entry->d_name));
    closedir(dir);
}

int main(void) {
    sem_init(&start_semaphore, 0, 0);
    run_threads(8, exchange_byte);
    for (int variant = 0; variant < 4; variant++) {
        pthread_t threads[8];
        int high_fd = fcntl(2, F_DUPFD, 900);
        start_threads(threads, 8, wait_then_exchange);
        sleep_ms(10);
        if (variant == 0)
            REQUIRE(close_range(3, ~0U, 0) == 0);
        if (variant == 1)
            closefrom(3);
        if (variant == 2)
            for (int fd = 3; fd < 32768; fd++)
                close(fd);
        if (variant == 3)
            close_listed_fds();
        EXPECT_ERRNO(fcntl(3, F_GETFD), EBADF);
        EXPECT_ERRNO(fcntl(high_fd, F_GETFD), EBADF);
        for (int i = 0; i < 8; i++)
            sem_post(&start_semaphore);
        join_threads(threads, 8);
    }
}

// Each lease that a live thread took with F_SETLEASE produces a lease-break signal, even after
// the process has been idle for 2 seconds.
#include "check.h"
#include <linux/futex.h>

enum { THREAD_COUNT = 16, IDLE_MS = 2200, SIGNAL_TIMEOUT_MS = 400 };

static int lease_fds[THREAD_COUNT];
static atomic_int lease_count, signal_count;
static int *shared_word;

static void count_signal(int sig, siginfo_t *info, void *context) {
    signal_count++;
}

static int reopen_file(int fd, int flags) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return open(path, flags);
}

static void hold_lease(long index) {
    // All threads first block in the kernel at the same time.
    struct timespec timeout = {0, (50 + 3 * index) * 1000000};
    syscall(SYS_futex, shared_word, FUTEX_WAIT, 0, &timeout);
    REQUIRE(fcntl(lease_fds[index], F_SETSIG, SIGRTMIN) == 0);
    if (fcntl(lease_fds[index], F_SETLEASE, F_RDLCK))
        _exit(SKIP);
    lease_count++;
    for (;;)
        pause();
}

int main(void) {
    shared_word = map_shared_memory(sizeof *shared_word);
    install_handler(SIGRTMIN, count_signal, SA_RESTART);
    for (int i = 0; i < THREAD_COUNT; i++) {
        char path[] = "/tmp/lease-case-XXXXXX";
        int fd = mkstemp(path);
        REQUIRE(fd >= 0 && (lease_fds[i] = open(path, O_RDONLY)) >= 0);
        unlink(path);
        close(fd);
    }
    pthread_t threads[THREAD_COUNT];
    start_threads(threads, THREAD_COUNT, hold_lease);
    WAIT_UNTIL(lease_count == THREAD_COUNT, "only %d of %d leases were taken", lease_count, THREAD_COUNT);
    sleep_ms(IDLE_MS);
    for (int i = 0; i < THREAD_COUNT; i++)
        EXPECT_ERRNO(reopen_file(lease_fds[i], O_WRONLY | O_NONBLOCK), EWOULDBLOCK);
    for (long end_ms = get_time_ms() + SIGNAL_TIMEOUT_MS;
         signal_count < THREAD_COUNT && get_time_ms() < end_ms;)
        sleep_ms(1);
    CHECK(signal_count == THREAD_COUNT, "%d lease-break signals arrived, expected %d", signal_count,
          THREAD_COUNT);
}

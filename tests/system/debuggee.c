// Starts a thread in each state that a debugger or a profiler can observe. Prints "ready", and exits at the
// end of stdin. Each thread then compares its marker with its TLS copy, to detect corrupted registers.
#include "../support/check.h"
#include <sys/file.h>

#define NOINLINE __attribute__((noinline)) static

static __thread long tls_marker;
static atomic_int should_stop, started_count;
static sem_t release_semaphore;
static int pipe_fds[2];

NOINLINE void wait_for_semaphore(long marker) {
    started_count++;
    REQUIRE(sem_wait(&release_semaphore) == 0 && marker == tls_marker);
}

NOINLINE void wait_for_pipe(long marker) {
    started_count++;
    REQUIRE(read_byte(pipe_fds[0]) == 'x' && marker == tls_marker);
}

NOINLINE void wait_in_kernel(long marker) {
    int fd = open("lock", O_RDONLY);
    started_count++;
    REQUIRE(flock(fd, LOCK_SH) == 0 && marker == tls_marker);
}

NOINLINE void spin(long marker) {
    for (started_count++; !should_stop;) {
    }
    REQUIRE(marker == tls_marker);
}

NOINLINE void on_signal(int signal, siginfo_t *info, void *context) {
    (tls_marker % 2 ? spin : wait_for_semaphore)(tls_marker);
}

NOINLINE void wait_in_handler(long marker) {
    raise(SIGUSR1);
    REQUIRE(marker == tls_marker);
}

NOINLINE void yield_in_loop(long marker) {
    for (started_count++; !should_stop;)
        sched_yield();
    REQUIRE(marker == tls_marker);
}

static const struct scenario {
    const char *name;
    void (*run)(long marker);
} scenarios[] = {
    {"semaphore", wait_for_semaphore}, {"pipe", wait_for_pipe},    {"handler", wait_in_handler},
    {"busy handler", wait_in_handler}, {"kernel", wait_in_kernel}, {"spinner", spin},
    {"\"\033[2J\n\377", spin},         {"yielder", yield_in_loop},
};

NOINLINE void run_scenario(long id) {
    tls_marker = 1000 + id;
    pthread_setname_np(pthread_self(), scenarios[id].name);
    scenarios[id].run(tls_marker);
}

NOINLINE void report_ready(void) {
    dprintf(1, "ready\n");
}

int main(void) {
    pthread_t threads[ARRAY_SIZE(scenarios)];
    int lock = open("lock", O_CREAT | O_RDONLY, 0600);
    REQUIRE(flock(lock, LOCK_EX) == 0 && sem_init(&release_semaphore, 0, 0) == 0 && pipe(pipe_fds) == 0);
    install_handler(SIGUSR1, on_signal, 0);
    start_threads(threads, ARRAY_SIZE(scenarios), run_scenario);
    while (started_count < ARRAY_SIZE(scenarios))
        sleep_ms(1);
    report_ready();
    while (getchar() != EOF) {
    }

    should_stop = 1;
    close(lock);
    write_byte(pipe_fds[1], 'x');
    sem_post(&release_semaphore);
    sem_post(&release_semaphore);
    join_threads(threads, ARRAY_SIZE(scenarios));
}

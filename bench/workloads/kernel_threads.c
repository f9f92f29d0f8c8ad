// Reports the peak number of kernel threads in a process whose threads are all blocked or all CPU-bound.
// A child process reads the count, because goro emulates /proc/self.
#include "bench.h"

#include <stdio.h>
#include <unistd.h>

static pthread_barrier_t start_barrier;
static sem_t unposted_semaphore;
static bool is_cpu_bound;

static void *run_thread(void *unused) {
    pthread_barrier_wait(&start_barrier);
    while (is_cpu_bound)
        run_fixed_work(MS);
    sem_wait(&unposted_semaphore);
    CHECK(false);
    return unused;
}

static void report_peak_count(int start_fd, long duration_ms) {
    char path[64], byte;
    snprintf(path, sizeof path, "/proc/%d/status", getppid());
    CHECK(read(start_fd, &byte, 1) == 1);
    long peak_count = 0;
    REPEAT_FOR_MS(duration_ms) {
        sleep_for(10 * MS);
        long count = read_proc_field(path, "Threads");
        CHECK(count > 0);
        peak_count = count > peak_count ? count : peak_count;
    }
    report_metric("kernel_threads", (double)peak_count, "tasks");
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    is_cpu_bound = get_choice_option("state", (const char *[]){"blocked", "cpu-bound", NULL});
    long thread_count = get_integer_option("threads", 1000, 1),
         duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    int start_pipe[2];
    CHECK(pipe(start_pipe) == 0);
    pid_t observer = fork();
    CHECK(observer >= 0);
    if (observer == 0) {
        close(start_pipe[1]);
        report_peak_count(start_pipe[0], duration_ms);
        return 0;
    }
    CHECK(pthread_barrier_init(&start_barrier, NULL, (unsigned)thread_count + 1) == 0);
    CHECK(sem_init(&unposted_semaphore, 0, 0) == 0);
    start_background_threads(thread_count, run_thread);
    CHECK(write(start_pipe[1], "", 1) == 1);
    pthread_barrier_wait(&start_barrier);
    wait_for_child(observer);
}

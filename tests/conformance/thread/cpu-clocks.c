// A thread's CPU clock and RUSAGE_THREAD count only its own CPU time: they start near zero, are monotonic and
// barely advance during a sleep. Other threads can read the clock, and it can drive a timer.
#include "check.h"
#include <sys/resource.h>

ALLOW_LOCKED_THREADS(get_thread_count(), "a CPU-time timer measures one kernel thread");

enum { BUSY_THREAD_COUNT = 3 };
static long work_ms;
static atomic_int finished_count;
static pthread_barrier_t barrier;
static __thread volatile int expired;

static void handle_timer_signal(int sig, siginfo_t *info, void *context) {
    expired = 1;
}

static long get_rusage_ms(void) {
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_THREAD, &usage) == 0);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
}

static void expect_cpu_time(long id, long ms, const char *source) {
    CHECK(id < BUSY_THREAD_COUNT ? ms >= work_ms * 3 / 4 : ms < work_ms * 3 / 4,
          "%s reports %ld ms for %s thread", source, ms, id < BUSY_THREAD_COUNT ? "a busy" : "an idle");
}

static void run_worker(long id) {
    expect_cpu_time(BUSY_THREAD_COUNT, get_clock_ms(CLOCK_THREAD_CPUTIME_ID), "a new clock");
    timer_t timer;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1, ._sigev_un._tid = gettid()};
    REQUIRE(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0,
                          &(struct itimerspec){.it_value = {work_ms / 1000, work_ms % 1000 * 1000000}},
                          NULL) == 0);
    for (long previous_ms = 0, deadline = get_time_ms() + TIMEOUT_MS; id < BUSY_THREAD_COUNT && !expired;
         spin_ms(2), sched_yield()) {
        long used_ms = get_clock_ms(CLOCK_THREAD_CPUTIME_ID);
        CHECK(used_ms >= previous_ms, "the thread's CPU clock decreased");
        CHECK(get_time_ms() < deadline, "the CPU timer did not fire after %ld ms of work", used_ms);
        previous_ms = used_ms;
    }
    finished_count += id < BUSY_THREAD_COUNT;
    while (finished_count < BUSY_THREAD_COUNT)
        sleep_ms(10);
    CHECK(expired == (id < BUSY_THREAD_COUNT), "an idle thread's CPU timer fired");
    expect_cpu_time(id, get_clock_ms(CLOCK_THREAD_CPUTIME_ID), "its own clock");
    expect_cpu_time(id, get_rusage_ms(), "getrusage");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

int main(void) {
    pthread_t threads[MAX_THREADS];
    work_ms = scale_duration(80);
    install_handler(SIGUSR1, handle_timer_signal, 0);
    pthread_barrier_init(&barrier, NULL, get_thread_count() + 1);
    start_threads(threads, get_thread_count(), run_worker);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < get_thread_count(); i++) {
        clockid_t clock;
        REQUIRE(pthread_getcpuclockid(threads[i], &clock) == 0);
        expect_cpu_time(i, get_clock_ms(clock), "pthread_getcpuclockid");
    }
    pthread_barrier_wait(&barrier);
    join_threads(threads, get_thread_count());
}

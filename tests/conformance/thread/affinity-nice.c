// CPU affinity and the nice value are per thread: they persist across sleeps, are inherited by new threads,
// can be read by other threads and do not affect those. A pinned thread runs on its CPU.
#include "check.h"
#include <sys/resource.h>

ALLOW_LOCKED_THREADS(2 * get_thread_count(), "a thread may be alone with its affinity and nice value");

static cpu_set_t initial_affinity;
static int cpus[CPU_SETSIZE], cpu_count, base_nice;
static pid_t tids[MAX_THREADS];
static pthread_barrier_t barrier;

static cpu_set_t get_expected_affinity(long id) {
    cpu_set_t set = initial_affinity;
    if (id % 3) {
        CPU_ZERO(&set);
        CPU_SET(cpus[id % cpu_count], &set);
    }
    return set;
}

static int get_expected_nice(long id) {
    return base_nice + id % 4 < 19 ? base_nice + id % 4 : 19;
}

static void expect_settings(long id, pthread_t thread, pid_t tid) {
    cpu_set_t actual, expected = get_expected_affinity(id);
    REQUIRE(pthread_getaffinity_np(thread, sizeof actual, &actual) == 0);
    CHECK(CPU_EQUAL(&actual, &expected), "thread %ld has the wrong affinity", id);
    int nice = getpriority(PRIO_PROCESS, tid);
    CHECK(nice == get_expected_nice(id), "thread %ld has nice %d, expected %d", id, nice,
          get_expected_nice(id));
}

static void expect_own_settings(long id) {
    cpu_set_t expected = get_expected_affinity(id);
    for (int i = 0; i < 5; i++, sleep_ms(1)) {
        unsigned cpu;
        expect_settings(id, pthread_self(), 0);
        REQUIRE(syscall(SYS_getcpu, &cpu, NULL, NULL) == 0);
        CHECK(CPU_ISSET(cpu, &expected) && CPU_ISSET(sched_getcpu(), &expected),
              "thread %ld runs on a CPU outside its affinity mask", id);
    }
}

static void run_worker(long id) {
    cpu_set_t set = get_expected_affinity(id);
    tids[id] = gettid();
    if (id % 3 == 1)
        REQUIRE(sched_setaffinity(0, sizeof set, &set) == 0);
    if (id % 4)
        REQUIRE(setpriority(PRIO_PROCESS, 0, get_expected_nice(id)) == 0);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    expect_own_settings(id);
    join_thread(start_thread(expect_own_settings, id));
}

int main(void) {
    pthread_t threads[MAX_THREADS];
    REQUIRE(sched_getaffinity(0, sizeof initial_affinity, &initial_affinity) == 0);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &initial_affinity))
            cpus[cpu_count++] = cpu;
    base_nice = getpriority(PRIO_PROCESS, 0);
    pthread_barrier_init(&barrier, NULL, get_thread_count() + 1);
    start_threads(threads, get_thread_count(), run_worker);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < get_thread_count(); i++) {
        cpu_set_t set = get_expected_affinity(i);
        if (i % 3 == 2)
            REQUIRE(pthread_setaffinity_np(threads[i], sizeof set, &set) == 0);
        expect_settings(i, threads[i], tids[i]);
    }
    pthread_barrier_wait(&barrier);
    join_threads(threads, get_thread_count());
    expect_own_settings(0);
}

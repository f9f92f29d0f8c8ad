// Threads with four different kernel states wake each other through sockets and semaphores, sleep, and change
// their affinity back and forth. Each has its own state after every wait, and none stays locked.
#include "check.h"
#include <linux/mempolicy.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { UNCHANGED, ONE_CPU, NICE, NO_NEW_PRIVS_AND_POLICY, KIND_COUNT };
enum { THREAD_COUNT = 4 * KIND_COUNT, ROUND_COUNT = 20, MAX_NICE = 19 };

static cpu_set_t all_cpus, one_cpu;
static int initial_nice, initial_no_new_privs, initial_policy, changed_policy;
static int sockets[THREAD_COUNT][2];
static sem_t semaphores[THREAD_COUNT];
static pthread_barrier_t barrier;

static int get_memory_policy(void) {
    int mode = -1;
    syscall(SYS_get_mempolicy, &mode, NULL, 0L, NULL, 0L);
    return mode;
}

static void set_affinity(const cpu_set_t *cpus) {
    REQUIRE(sched_setaffinity(0, sizeof *cpus, cpus) == 0);
}

static void change_state(long kind) {
    if (kind == ONE_CPU)
        set_affinity(&one_cpu);
    if (kind == NICE)
        REQUIRE(setpriority(PRIO_PROCESS, 0, MAX_NICE) == 0);
    if (kind == NO_NEW_PRIVS_AND_POLICY) {
        REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
        REQUIRE(changed_policy == initial_policy || syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0L) == 0);
    }
}

static void check_state(long kind) {
    const cpu_set_t *expected_cpus = kind == ONE_CPU ? &one_cpu : &all_cpus;
    cpu_set_t cpus;
    REQUIRE(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    CHECK(CPU_EQUAL(&cpus, expected_cpus), "kind %ld has an affinity of %d CPUs", kind, CPU_COUNT(&cpus));
    int cpu = sched_getcpu();
    CHECK(CPU_ISSET(cpu, expected_cpus), "kind %ld runs on CPU %d", kind, cpu);
    int nice_value = getpriority(PRIO_PROCESS, 0);
    CHECK(nice_value == (kind == NICE ? MAX_NICE : initial_nice), "kind %ld has nice %d", kind, nice_value);
    bool is_restricted = kind == NO_NEW_PRIVS_AND_POLICY;
    CHECK(prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == (is_restricted || initial_no_new_privs),
          "kind %ld has the wrong no_new_privs", kind);
    CHECK(get_memory_policy() == (is_restricted ? changed_policy : initial_policy),
          "kind %ld has memory policy %d", kind, get_memory_policy());
}

static void run_ring_member(long id) {
    long kind = id % KIND_COUNT;
    long next_id = (id + 1) % THREAD_COUNT;
    pthread_barrier_wait(&barrier);
    change_state(kind);
    pthread_barrier_wait(&barrier);
    for (int round = 0; round < ROUND_COUNT; round++) {
        write_byte(sockets[next_id][1], 'x');
        read_byte(sockets[id][0]);
        check_state(kind);
        REQUIRE(sem_post(&semaphores[next_id]) == 0 && sem_wait(&semaphores[id]) == 0);
        check_state(kind);
        sleep_ms(1);
        check_state(kind);
        if (kind == UNCHANGED) {
            set_affinity(&one_cpu);
            check_state(ONE_CPU);
            set_affinity(&all_cpus);
        }
    }
    join_thread(start_thread(check_state, kind));
}

// Stores the policy that a thread can set, which is the initial one without NUMA support.
static void probe_memory_policy(long id) {
    syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0L);
    changed_policy = get_memory_policy();
    syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0L);
}

int main(void) {
    REQUIRE(sched_getaffinity(0, sizeof all_cpus, &all_cpus) == 0);
    CPU_SET(sched_getcpu(), &one_cpu);
    initial_nice = getpriority(PRIO_PROCESS, 0);
    initial_no_new_privs = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0);
    initial_policy = get_memory_policy();
    if (initial_policy > MPOL_DEFAULT)
        return SKIP;
    run_threads(1, probe_memory_policy);
    REQUIRE(pthread_barrier_init(&barrier, NULL, THREAD_COUNT) == 0);
    for (int i = 0; i < THREAD_COUNT; i++) {
        open_unix_pair(sockets[i]);
        REQUIRE(sem_init(&semaphores[i], 0, 0) == 0);
    }
    run_threads(THREAD_COUNT, run_ring_member);
    check_state(UNCHANGED);
}

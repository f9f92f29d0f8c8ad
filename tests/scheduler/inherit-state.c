// Usage: inherit-state SETTING. The main thread changes SETTING, and then starts 64 threads that check that
// they have inherited it. Prints "ready" once they all wait, and joins them after end of file on stdin.
#include "../support/check.h"
#include <linux/mempolicy.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { THREAD_COUNT = 64, MAX_NICE = 19 };

static cpu_set_t one_cpu;

static void set_affinity(void) {
    CPU_SET(sched_getcpu(), &one_cpu);
    REQUIRE(sched_setaffinity(0, sizeof one_cpu, &one_cpu) == 0);
}

static void check_affinity(void) {
    cpu_set_t cpus;
    REQUIRE(sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_EQUAL(&cpus, &one_cpu));
    int cpu = sched_getcpu();
    REQUIRE(CPU_ISSET(cpu, &one_cpu));
}

static void set_nice(void) {
    REQUIRE(setpriority(PRIO_PROCESS, 0, MAX_NICE) == 0);
}

static void check_nice(void) {
    REQUIRE(getpriority(PRIO_PROCESS, 0) == MAX_NICE);
}

static void set_no_new_privs(void) {
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
}

static void check_no_new_privs(void) {
    REQUIRE(prctl(PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L) == 1);
}

// The calls fail where the kernel lacks NUMA support or a container forbids them.
static void set_and_restore_memory_policy(void) {
    if (syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0L) == 0)
        REQUIRE(syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0L) == 0);
}

static void check_memory_policy(void) {
    int mode = MPOL_DEFAULT;
    syscall(SYS_get_mempolicy, &mode, NULL, 0L, NULL, 0L);
    REQUIRE(mode == MPOL_DEFAULT);
}

static void set_timer_slack(void) {
    REQUIRE(prctl(PR_SET_TIMERSLACK, 1L) == 0);
}

static void check_timer_slack(void) {
    REQUIRE(prctl(PR_GET_TIMERSLACK) == 1);
}

static const struct setting {
    const char *name;
    void (*change)(void);
    void (*check)(void);
} settings[] = {
    {"affinity", set_affinity, check_affinity},
    {"nice", set_nice, check_nice},
    {"no-new-privs", set_no_new_privs, check_no_new_privs},
    {"restored-memory-policy", set_and_restore_memory_policy, check_memory_policy},
    {"timer-slack", set_timer_slack, check_timer_slack},
};

static const struct setting *setting;
static sem_t started, released;

static void wait_for_release(long id) {
    (void)id;
    REQUIRE(sem_wait(&released) == 0);
}

static void check_around_wait(long id) {
    setting->check();
    REQUIRE(sem_post(&started) == 0);
    wait_for_release(id);
    setting->check();
}

int main(int argc, char **argv) {
    for (int i = 0; argc == 2 && i < ARRAY_SIZE(settings); i++)
        if (!strcmp(argv[1], settings[i].name))
            setting = &settings[i];
    CHECK(setting, "usage: inherit-state SETTING");
    REQUIRE(sem_init(&started, 0, 0) == 0 && sem_init(&released, 0, 0) == 0);

    // The process has a second thread during the change.
    pthread_t first_thread = start_thread(wait_for_release, 0);
    setting->change();
    REQUIRE(sem_post(&released) == 0);
    join_thread(first_thread);

    pthread_t threads[THREAD_COUNT];
    start_threads(threads, THREAD_COUNT, check_around_wait);
    for (int i = 0; i < THREAD_COUNT; i++)
        REQUIRE(sem_wait(&started) == 0);
    REQUIRE(puts("ready") >= 0 && fflush(stdout) == 0);
    while (getchar() != EOF) {
    }
    for (int i = 0; i < THREAD_COUNT; i++)
        REQUIRE(sem_post(&released) == 0);
    join_threads(threads, THREAD_COUNT);
}

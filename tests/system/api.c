// usage: api present|absent
// Checks each function of goro.h, with goro active or absent.
#include "../../preload/include/goro.h"
#include "../support/check.h"
#include <sys/file.h>

static atomic_int should_stop;
static sem_t release_semaphore;

static struct goro_counters read_counters(void) {
    struct goro_counters counters;
    REQUIRE(goro_read_counters(&counters) == 0 && counters.size == sizeof counters);
    return counters;
}

static void check_absent(void) {
    struct goro_counters counters = {.goroutines = 1};
    EXPECT_ERRNO(goro_get_procs(), ENOSYS);
    EXPECT_ERRNO(goro_set_procs(2), ENOSYS);
    EXPECT_ERRNO(goro_set_max_threads(2), ENOSYS);
    EXPECT_ERRNO(goro_read_counters(&counters), ENOSYS);
    REQUIRE(counters.size == 0 && counters.goroutines == 0);
    REQUIRE(goro_lock_thread() == 0 && goro_unlock_thread() == 0);
    REQUIRE(!dlerror());
}

static void wait_for_release(long id) {
    REQUIRE(sem_wait(&release_semaphore) == 0);
}

static void check_before_threads(void) {
    int default_procs = goro_get_procs();
    REQUIRE(default_procs >= 1 && goro_set_procs(3) == default_procs);
    REQUIRE(goro_set_max_threads(50) == 0 && goro_lock_thread() == 0);
    pthread_t thread = start_thread(wait_for_release, 0);
    struct goro_counters counters = read_counters();
    REQUIRE(counters.procs == 3 && counters.goroutines == 2 && counters.goroutines_locked == 1);
    sem_post(&release_semaphore);
    join_thread(thread);
    REQUIRE(goro_unlock_thread() == 0 && read_counters().goroutines_locked == 0);
    REQUIRE(goro_set_max_threads(0) == 50 && goro_set_procs(0) == 3);
    WAIT_UNTIL(goro_get_procs() == default_procs, "goro_set_procs(0) did not restore the default");
}

static void check_invalid_arguments(void) {
    REQUIRE(goro_set_procs(2) > 0);
    EXPECT_ERRNO(goro_set_procs(-1), EINVAL);
    EXPECT_ERRNO(goro_set_procs(1025), EINVAL);
    EXPECT_ERRNO(goro_set_max_threads(-1), EINVAL);
    EXPECT_ERRNO(goro_forward_(1000, 0, NULL), EOPNOTSUPP);
    EXPECT_ERRNO(goro_forward_(GORO_REQUEST_READ_COUNTERS, 64, NULL), EINVAL);
    REQUIRE(goro_get_procs() == 2);
}

static void check_other_versions(void) {
    enum { FIELD_COUNT = sizeof(struct goro_counters) / sizeof(uint64_t), SENTINEL = 77 };
    uint64_t older[3] = {[2] = SENTINEL};
    uint64_t newer[FIELD_COUNT + 1] = {[FIELD_COUNT] = SENTINEL};
    REQUIRE(goro_forward_(GORO_REQUEST_READ_COUNTERS, 16, older) == 0);
    REQUIRE(older[0] == 16 && older[1] == 1 && older[2] == SENTINEL);
    REQUIRE(goro_forward_(GORO_REQUEST_READ_COUNTERS, sizeof newer, newer) == 0);
    REQUIRE(newer[0] == sizeof(struct goro_counters) && newer[FIELD_COUNT] == SENTINEL);
}

static void nest_locks(long exit_while_locked) {
    REQUIRE(goro_unlock_thread() == 0);
    REQUIRE(goro_lock_thread() == 0 && goro_lock_thread() == 0 && goro_unlock_thread() == 0);
    REQUIRE(read_counters().goroutines_locked == 1);
    pthread_t child = start_thread(wait_for_release, 0);
    REQUIRE(read_counters().goroutines_locked == 1);
    sem_post(&release_semaphore);
    join_thread(child);
    if (!exit_while_locked)
        REQUIRE(goro_unlock_thread() == 0 && read_counters().goroutines_locked == 0);
}

static void check_locks(void) {
    for (int round = 0; round < 4; round++) {
        join_thread(start_thread(nest_locks, round % 2));
        WAIT_UNTIL(read_counters().goroutines_locked == 0,
                   "goroutines_locked is not 0 after the locked thread exited");
    }
}

static void resize_and_lock(long id) {
    for (int round = 0; round < 200; round++) {
        REQUIRE(goro_set_procs(1 + (id + round) % 6) > 0);
        REQUIRE(goro_lock_thread() == 0);
        sched_yield();
        REQUIRE(goro_unlock_thread() == 0);
    }
}

static void spin(long id) {
    while (!should_stop) {
    }
}

static void check_added_procs(void) {
    enum { SPINNER_COUNT = 12 };
    pthread_t threads[SPINNER_COUNT];
    REQUIRE(goro_set_procs(1) > 0);
    start_threads(threads, SPINNER_COUNT, spin);
    WAIT_UNTIL(read_counters().preemptions > 0, "the preemptions counter is 0");
    REQUIRE(goro_set_procs(SPINNER_COUNT) == 1);
    WAIT_UNTIL(read_counters().kernel_threads > SPINNER_COUNT, "no Ms started for the added Ps");
    REQUIRE(goro_set_procs(1) == SPINNER_COUNT);
    should_stop = 1;
    join_threads(threads, SPINNER_COUNT);
}

static void wait_for_file_lock(long id) {
    int fd = open("lock", O_RDONLY);
    REQUIRE(flock(fd, LOCK_SH) == 0);
    close(fd);
}

// This thread is locked, so that it runs even when every shared M is blocked.
static void check_max_threads(void) {
    enum { M_LIMIT = 4, BLOCKED_COUNT = 30, EXTRA_KERNEL_THREADS = 3 };
    pthread_t threads[BLOCKED_COUNT];
    int fd = open("lock", O_CREAT | O_RDONLY, 0600);
    REQUIRE(flock(fd, LOCK_EX) == 0);
    REQUIRE(goro_set_procs(1) > 0 && goro_lock_thread() == 0 && goro_set_max_threads(M_LIMIT) == 0);
    start_threads(threads, BLOCKED_COUNT, wait_for_file_lock);
    WAIT_UNTIL(read_counters().kernel_threads > M_LIMIT, "no Ms started for the blocked threads");
    sleep_ms(50);
    REQUIRE(read_counters().kernel_threads <= M_LIMIT + EXTRA_KERNEL_THREADS);
    REQUIRE(goro_set_max_threads(0) == M_LIMIT);
    WAIT_UNTIL(read_counters().kernel_threads > BLOCKED_COUNT, "no Ms started after goro_set_max_threads(0)");
    close(fd);
    join_threads(threads, BLOCKED_COUNT);
    struct goro_counters counters = read_counters();
    REQUIRE(counters.handoffs > 0 && counters.handoff_p50_ns > 0 &&
            counters.handoff_p99_ns >= counters.handoff_p50_ns);
    REQUIRE(counters.kernel_threads_started >= counters.kernel_threads);
}

// Each check starts in a process that has not created a thread.
static void run_in_child(void (*check)(void)) {
    pid_t child = fork_checked();
    if (!child) {
        check();
        _exit(0);
    }
    wait_for_child(child, 0);
}

static void check_inherited(void) {
    sem_post(&release_semaphore);
    join_thread(start_thread(wait_for_release, 0));
    REQUIRE(goro_get_procs() == 7 && goro_set_max_threads(0) == 20 && read_counters().goroutines_locked == 1);
}

static void check_fork(void) {
    REQUIRE(goro_set_procs(7) > 0 && goro_set_max_threads(20) == 0 && goro_lock_thread() == 0);
    run_in_child(check_inherited);
}

static void check_races(void) {
    run_threads(8, resize_and_lock);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2 && sem_init(&release_semaphore, 0, 0) == 0);
    if (!strcmp(argv[1], "absent")) {
        check_absent();
        return 0;
    }
    run_in_child(check_before_threads);
    run_in_child(check_invalid_arguments);
    run_in_child(check_other_versions);
    run_in_child(check_locks);
    run_in_child(check_races);
    run_in_child(check_fork);
    run_in_child(check_added_procs);
    run_in_child(check_max_threads);
}

// setgid and setuid in one thread, while others block, spin, start and exit, change the ids of every thread,
// and of every kernel task as another process reads them. A raw syscall changes only its caller's ids. Needs
// root.
#include "task_ids.h"

ALLOW_LOCKED_THREADS(4, "a raw setresuid changes the ids of one kernel thread");

enum { NOBODY_ID = 65534 };
static atomic_int stop;
static int release_pipe[2];

static void return_immediately(long id) {}

static void run_background_thread(long id) {
    char byte;
    if (id == 0)
        while (!stop) {
        }
    if (id == 1)
        while (!stop)
            run_threads(2, return_immediately);
    REQUIRE(read(release_pipe[0], &byte, 1) == 0);
    CHECK(getuid() == NOBODY_ID && geteuid() == NOBODY_ID && getgid() == NOBODY_ID,
          "thread %ld kept its old ids", id);
}

static void change_own_uid(long id) {
    if (id % 2)
        REQUIRE(syscall(SYS_setresuid, -1, 1000 + id, -1) == 0);
    for (int i = 0; i < 5; i++, sleep_ms(1))
        CHECK(geteuid() == (id % 2 ? 1000 + id : 0), "thread %ld has effective uid %d", id, geteuid());
}

static void change_process_ids(long id) {
    for (int i = 0; i < 3; i++) {
        REQUIRE(seteuid(NOBODY_ID) == 0);
        expect_effective_id("Uid:", NOBODY_ID);
        REQUIRE(seteuid(0) == 0);
        expect_effective_id("Uid:", 0);
    }
    REQUIRE(setgid(NOBODY_ID) == 0 && setuid(NOBODY_ID) == 0);
    expect_effective_id("Gid:", NOBODY_ID);
    expect_effective_id("Uid:", NOBODY_ID);
    EXPECT_ERRNO(setuid(0), EPERM);
}

int main(void) {
    if (geteuid())
        return SKIP;
    start_id_inspector();
    pthread_t threads[MAX_THREADS];
    REQUIRE(pipe(release_pipe) == 0);
    run_threads(8, change_own_uid);
    start_threads(threads, get_thread_count(), run_background_thread);
    sleep_ms(10);
    run_threads(1, change_process_ids);
    stop = 1;
    close(release_pipe[1]);
    join_threads(threads, get_thread_count());
}

// When the main thread execs, it keeps its parent-death signal, and its children do not receive theirs.
#include "calls.h"
#include <sys/prctl.h>
#include <sys/sem.h>

static long wait_on_semaphore(long id) {
    return semop((int)id, &(struct sembuf){0, -1, 0}, 1);
}

static void check_after_exec(int semaphore, pid_t child) {
    int sig = 0;
    int status;
    REQUIRE(semctl(semaphore, 0, IPC_RMID) == 0);
    REQUIRE(kill(child, SIGTERM) == 0 && waitpid(child, &status, 0) == child);
    REQUIRE(prctl(PR_GET_PDEATHSIG, &sig) == 0);
    CHECK(sig == SIGHUP && WTERMSIG(status) == SIGTERM,
          "the parent-death signal is now %d, and the child was killed by signal %d", sig, WTERMSIG(status));
}

int main(int argc, char **argv) {
    if (argc == 3) {
        check_after_exec((int)strtol(argv[1], NULL, 10), (pid_t)strtol(argv[2], NULL, 10));
        return 0;
    }
    int semaphore = semget(IPC_PRIVATE, 1, 0600);
    int fds[2];
    if (semaphore < 0)
        return SKIP;
    REQUIRE(pipe(fds) == 0 && prctl(PR_SET_PDEATHSIG, SIGHUP) == 0);
    pid_t child = fork_checked();
    if (!child) {
        REQUIRE(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
        write_byte(fds[1], 'r');
        pause_forever(0);
    }
    read_byte(fds[0]);
    START_BLOCKED_CALL(wait_on_semaphore, semaphore);
    char semaphore_arg[16], child_arg[16];
    snprintf(semaphore_arg, sizeof semaphore_arg, "%d", semaphore);
    snprintf(child_arg, sizeof child_arg, "%d", child);
    execl("/proc/self/exe", argv[0], semaphore_arg, child_arg, NULL);
    FAIL("cannot exec (errno %d)", errno);
}

// In private mount and PID namespaces, a threaded process that has no file open in the /proc that
// it mounted can unmount it.
#include "check.h"
#include <sys/mount.h>

static sem_t unmount_done;

static void wait_for_unmount(long id) {
    REQUIRE(sem_wait(&unmount_done) == 0);
}

static void run_child(void) {
    if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL))
        _exit(SKIP);
    REQUIRE(sem_init(&unmount_done, 0, 0) == 0);
    pthread_t thread = start_thread(wait_for_unmount, 0);
    sleep_ms(20);
    CHECK(umount("/proc") == 0, "umount(\"/proc\") failed with errno %d", errno);
    REQUIRE(sem_post(&unmount_done) == 0);
    join_thread(thread);
}

int main(void) {
    if (unshare(CLONE_NEWNS | CLONE_NEWPID) && unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID))
        return SKIP;
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
        return SKIP;
    pid_t pid = fork_checked();
    if (!pid) {
        run_child();
        _exit(0);
    }
    int status;
    REQUIRE(waitpid(pid, &status, 0) == pid);
    if (status == W_EXITCODE(SKIP, 0))
        return SKIP;
    expect_status(status, 0);
}

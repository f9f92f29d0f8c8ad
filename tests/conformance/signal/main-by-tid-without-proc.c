// The main thread receives a signal that another process sends to its tid after /proc has been unmounted, or
// hidden by another mount.
#include "calls.h"
#include "child_process.h"
#include <sys/mount.h>

static atomic_int signal_count;

static void count_signal(int sig, siginfo_t *info, void *context) {
    signal_count++;
}

static void check_delivery(bool unmounts) {
    if ((unshare(CLONE_NEWNS) && unshare(CLONE_NEWUSER | CLONE_NEWNS)) ||
        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL))
        _exit(SKIP);
    install_handler(SIGUSR1, count_signal, SA_RESTART);
    start_idle_thread();
    // A user namespace cannot unmount an inherited mount.
    if (!unmounts || umount2("/proc", MNT_DETACH))
        REQUIRE(mount("none", "/proc", "tmpfs", 0, NULL) == 0);
    pid_t parent = getpid(), sender = fork_checked();
    if (!sender) {
        sleep_ms(BLOCK_DELAY_MS);
        _exit(tgkill(parent, parent, SIGUSR1) ? 2 : 0);
    }
    WAIT_UNTIL(signal_count, "the signal was not delivered");
    wait_for_child(sender, 0);
}

int main(void) {
    for (int unmounts = 0; unmounts <= 1; unmounts++) {
        pid_t child = fork_checked();
        if (!child) {
            check_delivery(unmounts);
            _exit(0);
        }
        REQUIRE(wait_for_exit(child, 2 * TIMEOUT_MS));
    }
}

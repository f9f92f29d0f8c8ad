// When a seccomp listener lets them continue, a thread can create a thread, fork and exec. The new program
// has the thread's signal mask.
#include "seccomp_filter.h"
#include <sys/ioctl.h>

ALLOW_LOCKED_THREADS(2, "a thread has its own filter, which its new threads inherit");

enum { SUPERVISED_CALL_COUNT = 3 };
static atomic_int listener_fd = -1, has_supervisor, *notification_count;

static void check_own_tid(long unused) {
    REQUIRE(gettid() != getpid());
}

static void make_supervised_calls(long unused) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_execve, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    listener_fd = install_listener_filter(code, ARRAY_SIZE(code));
    WAIT_UNTIL(has_supervisor, "the main thread did not start the supervisor");
    run_threads(1, check_own_tid);
    pid_t child = fork_checked();
    if (!child)
        _exit(0);
    wait_for_child(child, 0);
    REQUIRE(*notification_count == SUPERVISED_CALL_COUNT - 1);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    execl("/proc/self/exe", "seccomp-listener-continue", "check-mask", NULL);
    FAIL("exec failed with errno %d", errno);
}

static _Noreturn void continue_supervised_calls(void) {
    for (int i = 0; i < SUPERVISED_CALL_COUNT; i++) {
        struct seccomp_notif request = {0};
        struct pollfd entry = {listener_fd, POLLIN};
        REQUIRE(poll(&entry, 1, TIMEOUT_MS) == 1 &&
                ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0);
        ++*notification_count;
        struct seccomp_notif_resp response = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        REQUIRE(ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND, &response) == 0);
    }
    _exit(0);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        REQUIRE(is_signal_blocked(SIGUSR1) && !is_signal_blocked(SIGUSR2));
        int status;
        REQUIRE(wait(&status) > 0);
        expect_status(status, 0);
        return 0;
    }
    notification_count = map_shared_memory(sizeof *notification_count);
    start_thread(make_supervised_calls, 0);
    WAIT_UNTIL(listener_fd >= 0, "the thread did not install its filter");
    if (!fork_checked())
        continue_supervised_calls();
    has_supervisor = 1;
    pause();
}

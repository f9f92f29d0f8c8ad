// A thread under a seccomp filter creates threads that inherit the filter, its listener and the creator's
// other state, even if the filter forbids the syscalls with which a runtime would set up a thread.
#include "seccomp_filter.h"
#include <sys/ioctl.h>
#include <sys/resource.h>

ALLOW_LOCKED_THREADS(3, "a thread has its own filter, which its new threads inherit");

enum { NOTIFIED_RESULT = 1234, THREAD_COUNT = 2, MAX_NICE = 19 };
static atomic_int listener_fd = -1;

static void check_inherited_state(long depth) {
    REQUIRE(getpriority(PRIO_PROCESS, 0) == MAX_NICE);
    EXPECT_ERRNO(sigaltstack(NULL, &(stack_t){0}), EACCES);
    EXPECT_ERRNO(prctl(PR_SET_SYSCALL_USER_DISPATCH, 0, 0, 0, 0), EACCES);
    REQUIRE(getsid(0) == NOTIFIED_RESULT);
    sleep_ms(1);
    if (depth < THREAD_COUNT)
        join_thread(start_thread(check_inherited_state, depth + 1));
}

static void install_filter_and_create_thread(long unused) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getsid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sigaltstack, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    listener_fd = install_listener_filter(code, ARRAY_SIZE(code));
    REQUIRE(setpriority(PRIO_PROCESS, 0, MAX_NICE) == 0);
    join_thread(start_thread(check_inherited_state, 1));
}

static void make_fatal_syscall(long unused) {
    install_filter(SYS_sigaltstack, SECCOMP_RET_KILL_PROCESS);
    syscall(SYS_sigaltstack, NULL, NULL, 0, 0, 0, 0);
}

int main(void) {
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    pthread_t thread = start_thread(install_filter_and_create_thread, 0);
    WAIT_UNTIL(listener_fd >= 0, "the thread did not install its filter");
    for (int i = 0; i < THREAD_COUNT; i++) {
        struct seccomp_notif request = {0};
        REQUIRE(ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0 && request.data.nr == SYS_getsid);
        struct seccomp_notif_resp response = {.id = request.id, .val = NOTIFIED_RESULT};
        REQUIRE(ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND, &response) == 0);
    }
    join_thread(thread);

    pid_t child = fork_checked();
    if (!child) {
        run_threads(1, make_fatal_syscall);
        _exit(0);
    }
    wait_for_child(child, SIGSYS);
}

// A filter that is installed with TSYNC and a listener applies to old and new threads, which share the
// listener. The filter also denies a syscall that goro uses, and reads the argument of another.
#include "calls.h"
#include "seccomp_filter.h"
#include <sys/ioctl.h>

ALLOW_LOCKED_THREADS(4, "the filter forbids a syscall that goro makes");

enum { SPOOFED_PID = 12345, DENIED_ERRNO = EDOM };
static atomic_int listener_fd = -1;

static void wait_for_filter(void) {
    WAIT_UNTIL(listener_fd >= 0, "the main thread did not install the filter");
}

static void answer_notifications(long unused) {
    wait_for_filter();
    for (;;) {
        struct seccomp_notif request = {0};
        if (ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0)
            ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND,
                  &(struct seccomp_notif_resp){.id = request.id, .val = SPOOFED_PID});
    }
}

static void check_filter(long unused) {
    wait_for_filter();
    REQUIRE(getppid() == SPOOFED_PID);
    EXPECT_ERRNO(syscall(SYS_eventfd2, 0, 0), DENIED_ERRNO);
}

int main(void) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_eventfd2, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, TIOCSTI, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | DENIED_ERRNO),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const unsigned flags =
        SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH | SECCOMP_FILTER_FLAG_NEW_LISTENER;
    start_thread(answer_notifications, 0);
    pthread_t old_thread = start_thread(check_filter, 0);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    int fd =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){ARRAY_SIZE(code), code});
    REQUIRE(fd >= 0);
    listener_fd = fd;
    check_filter(0);
    run_threads(1, check_filter);
    join_thread(old_thread);
}

// usage: mock-cpu-count COUNT PROGRAM [ARGUMENT...]
// Runs PROGRAM in a child whose sched_getaffinity reports CPUs 0 to COUNT - 1, and exits with its status.
// goro makes raw syscalls, so the mock uses seccomp user notification and not a libc wrapper.
#include "../support/check.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/uio.h>

// Returns the notification descriptor. The filter also applies to this process, which never makes the call.
static int intercept_sched_getaffinity(void) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sched_getaffinity, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                   &(struct sock_fprog){ARRAY_SIZE(code), code});
}

// ENOENT means that a signal interrupted the caller's syscall.
static void handle_notification(int listener, uint64_t cpu_mask) {
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request)) {
        REQUIRE(errno == ENOENT);
        return;
    }
    struct iovec local = {&cpu_mask, sizeof cpu_mask};
    struct iovec remote = {(void *)request.data.args[2], sizeof cpu_mask};
    REQUIRE(process_vm_writev(request.pid, &local, 1, &remote, 1, 0) == sizeof cpu_mask || errno == ESRCH);
    struct seccomp_notif_resp response = {.id = request.id, .val = sizeof cpu_mask};
    REQUIRE(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response) == 0 || errno == ENOENT);
}

int main(int argc, char **argv) {
    REQUIRE(argc > 2);
    int cpu_count = atoi(argv[1]);
    REQUIRE(cpu_count > 0 && cpu_count < 64);
    int listener = intercept_sched_getaffinity();
    if (listener < 0)
        return SKIP;
    pid_t child = fork_checked();
    if (!child) {
        execvp(argv[2], argv + 2);
        FAIL("execvp(%s) failed with errno %d", argv[2], errno);
    }

    struct pollfd fds[] = {{listener, POLLIN}, {syscall(SYS_pidfd_open, child, 0), POLLIN}};
    REQUIRE(fds[1].fd >= 0);
    while (!fds[1].revents) {
        REQUIRE(poll(fds, ARRAY_SIZE(fds), -1) > 0);
        if (fds[0].revents & POLLIN)
            handle_notification(listener, (UINT64_C(1) << cpu_count) - 1);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

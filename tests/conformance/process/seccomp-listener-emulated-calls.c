// A syscall that a seccomp listener lets continue has its usual effect, and one that the listener denies has
// none. The listener is a thread of the same process, and the filter passes it every call of one thread.
#include "calls.h"
#include "seccomp_filter.h"
#include <elf.h>
#include <sys/ioctl.h>

ALLOW_LOCKED_THREADS(4, "a supervised futex call requires the kernel-thread mode");

enum { MAX_SYSCALL_NUMBER = 512, DENIED_ERRNO = EDOM, NO_SYSCALL = -1 };
static atomic_int listener_fd = -1, denied_number = NO_SYSCALL, handled_count, is_waiting;
static atomic_int notification_counts[MAX_SYSCALL_NUMBER];
static sem_t to_worker, to_main;
static int reused_pipe[2];

#define EXPECT_SUPERVISED(number, condition) \
    do { \
        int previous_count = notification_counts[number]; \
        REQUIRE(condition); \
        CHECK(notification_counts[number] > previous_count, "the listener did not see %s", #number); \
    } while (0)

#define EXPECT_DENIED(number, ...) \
    do { \
        denied_number = (number); \
        EXPECT_ERRNO(syscall(number, __VA_ARGS__), DENIED_ERRNO); \
        denied_number = NO_SYSCALL; \
    } while (0)

static void answer_notifications(long unused) {
    WAIT_UNTIL(listener_fd >= 0, "the worker did not install its filter");
    for (;;) {
        struct seccomp_notif request = {0};
        if (ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_RECV, &request))
            continue;
        notification_counts[request.data.nr % MAX_SYSCALL_NUMBER]++;
        struct seccomp_notif_resp response = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        if (request.data.nr == denied_number)
            response = (struct seccomp_notif_resp){.id = request.id, .error = -DENIED_ERRNO};
        ioctl(listener_fd, SECCOMP_IOCTL_NOTIF_SEND, &response);
    }
}

static void count_signal(int sig, siginfo_t *info, void *context) {
    handled_count++;
}

static void check_signal_calls(void) {
    const sigset_t set = make_signal_set(SIGUSR1);
    const struct sigaction action = {.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO};
    EXPECT_SUPERVISED(SYS_rt_sigaction, sigaction(SIGUSR1, &action, NULL) == 0);
    EXPECT_DENIED(SYS_rt_sigprocmask, SIG_BLOCK, &set, NULL, sizeof(long));
    REQUIRE(!is_signal_blocked(SIGUSR1));
    EXPECT_SUPERVISED(SYS_rt_sigprocmask, pthread_sigmask(SIG_BLOCK, &set, NULL) == 0);
    REQUIRE(raise(SIGUSR1) == 0 && handled_count == 0);
    EXPECT_SUPERVISED(SYS_rt_sigpending, is_signal_pending(SIGUSR1));
    EXPECT_SUPERVISED(SYS_rt_sigtimedwait, sigwaitinfo(&set, NULL) == SIGUSR1);
    REQUIRE(raise(SIGUSR1) == 0 && pthread_sigmask(SIG_UNBLOCK, &set, NULL) == 0 && handled_count == 1);
}

static void check_descriptor_calls(void) {
    int fds[2];
    char byte;
    EXPECT_SUPERVISED(SYS_pipe2, pipe2(fds, 0) == 0);
    EXPECT_DENIED(SYS_write, fds[1], "x", 1);
    EXPECT_DENIED(SYS_close, fds[1]);
    EXPECT_SUPERVISED(SYS_write, write(fds[1], "y", 1) == 1);
    EXPECT_SUPERVISED(SYS_poll, poll(&(struct pollfd){fds[0], POLLIN}, 1, TIMEOUT_MS) == 1);
    EXPECT_SUPERVISED(SYS_read, read(fds[0], &byte, 1) == 1 && byte == 'y');
    // The main thread has used this number for a pipe, and next uses it for a file.
    EXPECT_SUPERVISED(SYS_close, close(reused_pipe[0]) == 0);
    EXPECT_SUPERVISED(SYS_openat, open("/proc/self/exe", O_RDONLY) == reused_pipe[0]);
}

static void do_nothing(long unused) {}

static void check_clone_calls(void) {
    run_threads(1, do_nothing);
    REQUIRE(notification_counts[SYS_clone] + notification_counts[SYS_clone3] > 0);
    pid_t child = fork_checked();
    if (!child) {
        handled_count = 0;
        syscall(SYS_exit_group, raise(SIGUSR1) || handled_count != 1);
    }
    wait_for_child(child, 0);
}

static void make_supervised_calls(long unused) {
    pid_t tid = gettid(), pid = getpid();
    listener_fd =
        install_listener_filter(&(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF), 1);
    EXPECT_SUPERVISED(SYS_gettid, gettid() == tid);
    EXPECT_SUPERVISED(SYS_getpid, getpid() == pid);
    EXPECT_DENIED(SYS_getpid, 0);
    EXPECT_SUPERVISED(SYS_clock_nanosleep, usleep(1) == 0);
    check_signal_calls();
    check_descriptor_calls();
    check_clone_calls();
    EXPECT_DENIED(SYS_futex, &(int){0}, FUTEX_WAKE_PRIVATE, 1);
    REQUIRE(sem_post(&to_main) == 0);
    is_waiting = 1;
    REQUIRE(sem_wait(&to_worker) == 0);
}

int main(void) {
    REQUIRE(sem_init(&to_worker, 0, 0) == 0 && sem_init(&to_main, 0, 0) == 0);
    start_thread(answer_notifications, 0);
    REQUIRE(pipe(reused_pipe) == 0);
    write_byte(reused_pipe[1], 0);
    read_byte(reused_pipe[0]);
    pthread_t worker = start_thread(make_supervised_calls, 0);
    REQUIRE(sem_wait(&to_main) == 0);
    WAIT_UNTIL(is_waiting, "the worker did not reach its wait");
    sleep_ms(10);
    REQUIRE(sem_post(&to_worker) == 0);
    join_thread(worker);
    REQUIRE(read_byte(reused_pipe[0]) == ELFMAG0);
}

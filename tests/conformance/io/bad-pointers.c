// An invalid pointer causes EFAULT and no signal in each syscall whose pointer arguments a user-space
// scheduler has to dereference.
#include "calls.h"
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static char *bad_pointer;

static long read_into_bad_pointer(long fd) {
    return syscall(SYS_read, fd, bad_pointer, 1);
}

static void check_descriptor_calls(void) {
    int fds[2], epoll = epoll_create1(0);
    open_unix_pair(fds);
    struct call *call = START_BLOCKED_CALL(read_into_bad_pointer, fds[0]);
    write_byte(fds[1], 0);
    EXPECT_ERRNO(FINISH_CALL(call), EFAULT);
    EXPECT_ERRNO(syscall(SYS_write, fds[1], bad_pointer, 1), EFAULT);
    EXPECT_ERRNO(syscall(SYS_readv, fds[0], bad_pointer, 1), EFAULT);
    EXPECT_ERRNO(syscall(SYS_writev, fds[1], bad_pointer, 1), EFAULT);
    EXPECT_ERRNO(syscall(SYS_recvmsg, fds[0], bad_pointer, 0), EFAULT);
    EXPECT_ERRNO(syscall(SYS_sendmsg, fds[1], bad_pointer, 0), EFAULT);
    EXPECT_ERRNO(syscall(SYS_sendmmsg, fds[1], bad_pointer, 1, 0), EFAULT);
    EXPECT_ERRNO(syscall(SYS_connect, fds[1], bad_pointer, 16), EFAULT);
    EXPECT_ERRNO(syscall(SYS_setsockopt, fds[0], SOL_SOCKET, SO_RCVTIMEO, bad_pointer, 16), EFAULT);
    EXPECT_ERRNO(syscall(SYS_poll, bad_pointer, 1, -1), EFAULT);
    EXPECT_ERRNO(syscall(SYS_ppoll, NULL, 0, bad_pointer, NULL, 8), EFAULT);
    EXPECT_ERRNO(syscall(SYS_ppoll, NULL, 0, NULL, bad_pointer, 8), EFAULT);
    EXPECT_ERRNO(syscall(SYS_select, 8, bad_pointer, NULL, NULL, NULL), EFAULT);
    EXPECT_ERRNO(syscall(SYS_pselect6, 0, NULL, NULL, NULL, NULL, bad_pointer), EFAULT);
    EXPECT_ERRNO(syscall(SYS_epoll_ctl, epoll, EPOLL_CTL_ADD, fds[1], bad_pointer), EFAULT);
    REQUIRE(epoll_ctl(epoll, EPOLL_CTL_ADD, fds[1], &(struct epoll_event){.events = EPOLLOUT}) == 0);
    EXPECT_ERRNO(syscall(SYS_epoll_wait, epoll, bad_pointer, 1, -1), EFAULT);
    EXPECT_ERRNO(syscall(SYS_openat, AT_FDCWD, bad_pointer, O_RDONLY), EFAULT);
    EXPECT_ERRNO(syscall(SYS_readlink, "/proc/thread-self", bad_pointer, 64), EFAULT);
    EXPECT_ERRNO(syscall(SYS_execve, bad_pointer, NULL, NULL), EFAULT);
}

static void check_signal_calls(void) {
    EXPECT_ERRNO(syscall(SYS_rt_sigprocmask, SIG_BLOCK, bad_pointer, NULL, 8), EFAULT);
    EXPECT_ERRNO(syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, bad_pointer, 8), EFAULT);
    EXPECT_ERRNO(syscall(SYS_rt_sigaction, SIGUSR1, bad_pointer, NULL, 8), EFAULT);
    EXPECT_ERRNO(syscall(SYS_rt_sigaction, SIGUSR1, NULL, bad_pointer, 8), EFAULT);
    EXPECT_ERRNO(syscall(SYS_rt_sigpending, bad_pointer, 8), EFAULT);
    EXPECT_ERRNO(syscall(SYS_rt_sigsuspend, bad_pointer, 8), EFAULT);
    EXPECT_ERRNO(syscall(SYS_rt_sigtimedwait, bad_pointer, NULL, NULL, 8), EFAULT);
    EXPECT_ERRNO(syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), SIGUSR1, bad_pointer), EFAULT);
    EXPECT_ERRNO(syscall(SYS_sigaltstack, bad_pointer, NULL), EFAULT);
    EXPECT_ERRNO(syscall(SYS_sigaltstack, NULL, bad_pointer), EFAULT);
    // Probes for readable memory rely on the order of these two checks.
    EXPECT_ERRNO(syscall(SYS_rt_sigprocmask, -1, bad_pointer, NULL, 8), EFAULT);
    EXPECT_ERRNO(syscall(SYS_rt_sigprocmask, -1, &bad_pointer, NULL, 8), EINVAL);
}

static void run_worker(long id) {
    int word = 0;
    check_descriptor_calls();
    check_signal_calls();
    EXPECT_ERRNO(call_futex(bad_pointer, FUTEX_WAIT_PRIVATE, 0), EFAULT);
    EXPECT_ERRNO(call_futex(bad_pointer, FUTEX_LOCK_PI_PRIVATE, 0), EFAULT);
    EXPECT_ERRNO(syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, bad_pointer), EFAULT);
    EXPECT_ERRNO(syscall(SYS_futex, &word, FUTEX_WAKE_OP_PRIVATE, 1, 1L, bad_pointer, 0), EFAULT);
    EXPECT_ERRNO(syscall(SYS_nanosleep, bad_pointer, NULL), EFAULT);
    EXPECT_ERRNO(syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, bad_pointer), EFAULT);
    EXPECT_ERRNO(syscall(SYS_getrusage, RUSAGE_THREAD, bad_pointer), EFAULT);
    EXPECT_ERRNO(syscall(SYS_timer_create, CLOCK_MONOTONIC, bad_pointer, &word), EFAULT);
    EXPECT_ERRNO(syscall(SYS_prctl, PR_SET_NAME, bad_pointer), EFAULT);
    EXPECT_ERRNO(syscall(SYS_prctl, PR_GET_NAME, bad_pointer), EFAULT);
    EXPECT_ERRNO(syscall(SYS_sched_setaffinity, 0, 128, bad_pointer), EFAULT);
}

static void run_with_faults_blocked(long id) {
    change_signal_mask(SIG_BLOCK, SIGSEGV);
    change_signal_mask(SIG_BLOCK, SIGBUS);
    run_worker(id);
}

int main(void) {
    bad_pointer = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    run_threads(1, run_worker);
    // Accessing a page beyond the end of a file would raise SIGBUS.
    bad_pointer = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0);
    run_threads(1, run_with_faults_blocked);
    signal(SIGBUS, SIG_IGN);
    run_threads(1, run_worker);
}

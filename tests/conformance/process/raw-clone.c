// A thread can create processes with SYS_fork, _Fork, and clone with or without CLONE_VM. Each child has its
// own tid and the thread's signal mask, and can block. Any thread can reap it.
#include "calls.h"

enum {
    RAW_FORK,
    LIBC_FORK,
    CLONE_COPY,
    CLONE_WITH_VFORK,
    CLONE_WITHOUT_SIGCHLD,
    CLONE_WITH_VM,
    VARIANT_COUNT
};

ALLOW_LOCKED_THREADS(VARIANT_COUNT - 1, "each worker has forked, but its two other threads have not");

enum { STACK_SIZE = 256 << 10, EXIT_STATUS = 5 };
static int release_pipes[VARIANT_COUNT][2];
static pid_t writer_pids[VARIANT_COUNT];

static int run_child(void *arg) {
    long variant = (long)arg;
    REQUIRE(syscall(SYS_gettid) == getpid() && is_signal_blocked(SIGRTMIN + (int)variant) &&
            !is_signal_blocked(SIGSYS));
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    writer_pids[variant] = getpid();
    REQUIRE(syscall(SYS_read, release_pipes[variant][0], &(char){0}, 1) == 1);
    return EXIT_STATUS;
}

static void release_child(long variant) {
    sleep_ms(10);
    write_byte(release_pipes[variant][1], 0);
}

static long reap_child(long pid) {
    int status;
    REQUIRE(waitpid((pid_t)pid, &status, __WALL) == pid);
    expect_status(status, W_EXITCODE(EXIT_STATUS, 0));
    return 0;
}

static void run_worker(long variant) {
    static const int flags[VARIANT_COUNT] = {[CLONE_COPY] = SIGCHLD,
                                             [CLONE_WITH_VM] = CLONE_VM | CLONE_FILES | SIGCHLD,
                                             [CLONE_WITH_VFORK] = CLONE_VM | CLONE_VFORK | SIGCHLD};
    char *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pipe(release_pipes[variant]) == 0);
    change_signal_mask(SIG_BLOCK, SIGRTMIN + (int)variant);
    pthread_t release_thread = start_thread(release_child, variant);
    long pid = variant == RAW_FORK    ? syscall(SYS_fork)
               : variant == LIBC_FORK ? _Fork()
                                      : clone(run_child, stack + STACK_SIZE, flags[variant], (void *)variant);
    if (!pid)
        _exit(run_child((void *)variant));
    REQUIRE(pid > 0);
    FINISH_CALL(start_call(reap_child, pid));
    join_thread(release_thread);
    REQUIRE(writer_pids[variant] == (flags[variant] & CLONE_VM ? pid : 0) && !is_signal_blocked(SIGUSR1));
}

int main(void) {
    run_threads(VARIANT_COUNT - 1, run_worker);
    // This one runs last and alone, because it starts the kernel-thread mode, which may lock all four
    // threads.
    join_thread(start_thread(run_worker, CLONE_WITH_VM));
}

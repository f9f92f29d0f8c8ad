// usage: target MODE [ARGUMENT...]
// The program that the CLI tests run and inspect. Most modes print "ready", and exit at the end of stdin.
#include "../support/check.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define KEEP_FRAME __attribute__((noinline, optimize("no-optimize-sibling-calls")))

static char **arguments;
static sem_t started, never_posted;
static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER, second_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t first_locks_held;
static atomic_long progress;

static void report_ready_and_wait(void) {
    dprintf(1, "ready\n");
    while (getchar() != EOF) {
    }
}

static void start_thread_and_wait(void (*function)(long), long argument) {
    start_thread(function, argument);
    REQUIRE(sem_wait(&started) == 0);
}

KEEP_FRAME static void block_forever(long id) {
    sem_post(&started);
    sem_wait(&never_posted);
}

static void start_idle_threads(void) {
    pthread_attr_t attr;
    REQUIRE(!pthread_attr_init(&attr) && !pthread_attr_setstacksize(&attr, 1 << 16) &&
            !pthread_attr_setguardsize(&attr, 0) && !pthread_setattr_default_np(&attr));
    for (int i = atoi(arguments[0]); i > 0; i--)
        start_thread_and_wait(block_forever, i);
    report_ready_and_wait();
}

KEEP_FRAME static void take_both_locks(long reversed) {
    pthread_mutex_lock(reversed ? &second_lock : &first_lock);
    pthread_barrier_wait(&first_locks_held);
    pthread_mutex_lock(reversed ? &first_lock : &second_lock);
}

static void create_deadlock(void) {
    pthread_barrier_init(&first_locks_held, NULL, 2);
    pthread_t thread = start_thread(take_both_locks, 0);
    start_thread(take_both_locks, 1);
    dprintf(1, "ready\n");
    pthread_join(thread, NULL);
}

KEEP_FRAME static void spin_forever(long id) {
    prctl(PR_SET_NAME, "spinner");
    sem_post(&started);
    for (;;)
        progress++;
}

KEEP_FRAME static void sleep_one_hour(long id) {
    sem_post(&started);
    sleep(3600);
}

KEEP_FRAME static void wait_in_handler(int signal) {
    block_forever(0);
}

KEEP_FRAME static void raise_signal(long id) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = wait_in_handler}, NULL);
    raise(SIGUSR1);
}

static void set_name_and_priority(long id) {
    prctl(PR_SET_NAME, arguments[0]);
    REQUIRE(setpriority(PRIO_PROCESS, gettid(), 19) == 0);
    block_forever(id);
}

static void start_mixed_threads(void) {
    start_thread_and_wait(sleep_one_hour, 0);
    start_thread_and_wait(raise_signal, 0);
    start_thread_and_wait(set_name_and_priority, 0);
    start_thread_and_wait(spin_forever, 0);
    report_ready_and_wait();
}

// A locked thread blocks in the kernel, where a ptrace stop would cause EINTR or a short write.
static void repeat_blocking_calls(long fd) {
    static char block[1 << 17];
    struct epoll_event event;
    int epoll = epoll_create1(0);
    REQUIRE(setpriority(PRIO_PROCESS, gettid(), 1) == 0);
    sem_post(&started);
    for (;;) {
        for (int i = 0; i < 200000; i++)
            progress++;
        REQUIRE(epoll_wait(epoll, &event, 1, 1) == 0);
        REQUIRE(write(fd, block, sizeof block) == sizeof block);
    }
}

static void drain_pipe(long fd) {
    static char block[1 << 14];
    while (read(fd, block, sizeof block) > 0) {
    }
}

static void start_interruptible_calls(void) {
    int pipe_fds[2];
    REQUIRE(pipe(pipe_fds) == 0);
    start_thread(drain_pipe, pipe_fds[0]);
    start_thread_and_wait(repeat_blocking_calls, pipe_fds[1]);
    start_thread_and_wait(spin_forever, 0);
    report_ready_and_wait();
}

static void run_generated_code(void) {
    static const unsigned char get_ppid[] = {0xb8, 110, 0, 0, 0, 0x0f, 0x05, 0xc3};
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(code != MAP_FAILED);
    memcpy(code, get_ppid, sizeof get_ppid);
    start_thread_and_wait(block_forever, 0);
    for (int i = 0; i < 100; i++)
        ((long (*)(void))code)();
}

static void enter_sandbox(void) {
    REQUIRE(chdir("/") == 0);
    int lowest_free_fd = dup(0);
    close(lowest_free_fd);
    start_thread_and_wait(block_forever, 0);
    REQUIRE(dup(0) == lowest_free_fd);
    REQUIRE(close_range(0, ~0U, 0) == 0);
    if (getuid() == 0)
        REQUIRE(chroot("/usr") == 0 && setuid(65534) == 0);
}

// The parent exits with 2 goroutines, and the child with 3.
static void fork_child(void) {
    start_thread_and_wait(block_forever, 0);
    pid_t child = fork();
    if (child == 0) {
        if (arguments[0])
            execv(arguments[0], arguments);
        start_thread_and_wait(block_forever, 0);
        start_thread_and_wait(block_forever, 0);
        return;
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    dprintf(1, "%d\n", child);
}

static void exec_program(void) {
    start_thread_and_wait(block_forever, 0);
    execvp(arguments[0], arguments);
}

// Makes ftruncate fatal in every thread.
static void forbid_ftruncate(void) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ftruncate, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {ARRAY_SIZE(code), code};
    for (int i = atoi(arguments[0]); i > 0; i--)
        start_thread_and_wait(block_forever, 0);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0);
    start_thread_and_wait(block_forever, 0);
}

static int exit_at_once(void *unused) {
    return 0;
}

// Runs a child that shares the address space, with CLONE_VFORK if there is an argument.
static void clone_with_shared_vm(void) {
    static char stack[64 << 10] __attribute__((aligned(16)));
    start_thread_and_wait(block_forever, 0);
    pid_t child = clone(exit_at_once, stack + sizeof stack,
                        CLONE_VM | SIGCHLD | (arguments[0] ? CLONE_VFORK : 0), NULL);
    REQUIRE(child > 0);
    wait_for_child(child, 0);
}

static void abort_process(void) {
    start_thread_and_wait(block_forever, 0);
    abort();
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"idle", start_idle_threads},
        {"deadlock", create_deadlock},
        {"mixed", start_mixed_threads},
        {"interruptible", start_interruptible_calls},
        {"jit", run_generated_code},
        {"sandbox", enter_sandbox},
        {"fork", fork_child},
        {"exec", exec_program},
        {"crash", abort_process},
        {"seccomp", forbid_ftruncate},
        {"shared-vm", clone_with_shared_vm},
    };
    REQUIRE(argc > 1 && !sem_init(&started, 0, 0) && !sem_init(&never_posted, 0, 0));
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    arguments = argv + 2;
    for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
        if (!strcmp(argv[1], modes[i].name)) {
            modes[i].run();
            return 0;
        }
    }
    FAIL("unknown mode %s", argv[1]);
}

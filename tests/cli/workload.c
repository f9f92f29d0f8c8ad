// Programs with a known profile. Each prints "ready", and exits when stdin ends, with status 0 if its own
// checks have passed. usage: workload MODE [ARGUMENT]
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
#define NOINLINE __attribute__((noinline))

static pthread_mutex_t planted_lock = PTHREAD_MUTEX_INITIALIZER, other_lock = PTHREAD_MUTEX_INITIALIZER;
static int slow_pipe[2], ping_pipe[2], pong_pipe[2], sockets[2];
static atomic_long progress, signal_count;
static pthread_barrier_t start_barrier;

static pthread_t start_thread(const char *name, void *(*function)(void *), long argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 10);
    pthread_attr_setguardsize(&attributes, 0);
    pthread_t thread;
    CHECK(!pthread_create(&thread, &attributes, function, (void *)argument));
    if (name)
        pthread_setname_np(thread, name);
    return thread;
}

static double read_cpu_seconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

// Each function has a constant of its own, so that the compiler cannot merge them.
#define DEFINE_COMPUTATION(name, increment) \
    static NOINLINE void name(long iteration_count) { \
        unsigned long value = 0; \
        for (long i = 0; i < iteration_count; i++) { \
            value = value * 3 + (increment); \
            __asm__ volatile("" : "+r"(value)); \
        } \
    }
DEFINE_COMPUTATION(compute_sixty, 60)
DEFINE_COMPUTATION(compute_thirty, 30)
DEFINE_COMPUTATION(compute_ten, 10)

// The threads meet after each round, so their shares of the CPU hold on a loaded machine too.
static long round_size;
static void *use_cpu_share(void *argument) {
    long percent = (long)argument;
    void (*compute)(long) = percent == 60 ? compute_sixty : percent == 30 ? compute_thirty : compute_ten;
    for (;;) {
        pthread_barrier_wait(&start_barrier);
        compute(percent * round_size);
    }
    return NULL;
}

static void start_shares(long size) {
    round_size = size;
    pthread_barrier_init(&start_barrier, NULL, 3);
    start_thread("sixty", use_cpu_share, 60);
    start_thread("thirty", use_cpu_share, 30);
    start_thread("ten", use_cpu_share, 10);
}

static void *compute_forever(void *is_locked) {
    if (is_locked)
        CHECK(!unshare(CLONE_FS));
    for (;;)
        compute_ten(1000000);
    return NULL;
}

static NOINLINE void hold_planted_lock(void) {
    usleep(5000);
    progress++;
}

static void *contend_for_planted_lock(void *argument) {
    for (;;) {
        pthread_mutex_lock(&planted_lock);
        hold_planted_lock();
        pthread_mutex_unlock(&planted_lock);
    }
    return argument;
}

static void *contend_for_other_lock(void *argument) {
    for (;;) {
        pthread_mutex_lock(&other_lock);
        usleep(100);
        pthread_mutex_unlock(&other_lock);
        usleep(2000);
    }
    return argument;
}

static void *read_slow_pipe(void *argument) {
    for (char byte; read(slow_pipe[0], &byte, 1) == 1;)
        progress++;
    return argument;
}

static void *write_slow_pipe(void *argument) {
    while (write(slow_pipe[1], "", 1) == 1)
        usleep(20000);
    return argument;
}

static void *wait_for_file_lock(void *argument) {
    int fd = memfd_create("lock", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    CHECK(!flock(fd, LOCK_EX) && !flock(fileno(fopen(path, "r")), LOCK_EX));
    return argument;
}

static void *yield_forever(void *argument) {
    for (;;) {
        compute_ten(10000);
        sched_yield();
    }
    return argument;
}

static void *sleep_forever(void *argument) {
    for (;;)
        pause();
    return argument;
}

static void *send_pings(void *delay_us) {
    for (char byte; write(ping_pipe[1], "", 1) == 1 && read(pong_pipe[0], &byte, 1) == 1;) {
        progress++;
        if (delay_us)
            usleep((useconds_t)(long)delay_us);
    }
    CHECK(false);
    return NULL;
}

static void *answer_pings(void *argument) {
    for (char byte; read(ping_pipe[0], &byte, 1) == 1;)
        CHECK(write(pong_pipe[1], "", 1) == 1);
    CHECK(false);
    return argument;
}

static void start_ping_pong(long delay_us) {
    start_thread("pong", answer_pings, 0);
    start_thread("ping", send_pings, delay_us);
}

static void *exit_soon(void *argument) {
    usleep(2000);
    return argument;
}

static void *start_and_join_threads(void *argument) {
    for (;;)
        pthread_join(start_thread("brief", exit_soon, 0), NULL);
    return argument;
}

// A spurious signal would shorten a write, or fail a sleep with EINTR.
static void *write_blocks(void *argument) {
    static char block[1 << 20];
    for (;;) {
        CHECK(write(sockets[0], block, sizeof block) == sizeof block);
        CHECK(!usleep(100));
        progress++;
    }
    return argument;
}

static void *read_blocks(void *argument) {
    static char block[1 << 20];
    for (;;)
        CHECK(recv(sockets[1], block, sizeof block, MSG_WAITALL) == sizeof block);
    return argument;
}

// Each thread is locked to a new M, which uses some CPU time and is then blocked in the kernel.
static void *write_to_full_pipe(void *fd) {
    static char block[1 << 17];
    CHECK(!unshare(CLONE_FILES));
    compute_ten(2000000);
    CHECK(write((int)(long)fd, block, sizeof block) == sizeof block);
    return NULL;
}

static void *read_from_blocked_writers(void *argument) {
    static char block[1 << 17];
    for (;; progress++) {
        pthread_t writer = start_thread("blocked", write_to_full_pipe, slow_pipe[1]);
        usleep(10000);
        for (long size = 0; size < (long)sizeof block;)
            size += read(slow_pipe[0], block, sizeof block);
        pthread_join(writer, NULL);
    }
    return argument;
}

static void count_signal(int signal, siginfo_t *info, void *context) {
    CHECK(signal == SIGPROF && info->si_code == SI_KERNEL && context);
    signal_count++;
}

static void start_profiling_timer(void) {
    const struct timeval interval = {.tv_usec = 20000};
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO | SA_RESTART},
              NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){interval, interval}, NULL);
}

static void *compute_in_new_library(void *argument) {
    usleep(200000);
    double (*function)(int, double) = (double (*)(int, double))dlsym(dlopen("libm.so.6", RTLD_NOW), "jn");
    CHECK(function);
    for (;;)
        function(1000, 2000);
    return argument;
}

static void forbid_memfd_create(void) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    CHECK(
        !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof code / sizeof *code, code}));
}

static void start_waits(void) {
    for (int i = 0; i < 9; i++)
        start_thread("locker", contend_for_planted_lock, 0);
    for (int i = 0; i < 2; i++)
        start_thread("other", contend_for_other_lock, 0);
    for (int i = 0; i < 5; i++)
        start_thread("reader", read_slow_pipe, 0);
    start_thread("writer", write_slow_pipe, 0);
    start_thread("flock", wait_for_file_lock, 0);
}

static void start_mode(const char *mode, const char *argument) {
    long number = strtol(argument, NULL, 10);
    if (!strcmp(mode, "shares")) {
        start_shares(number);
    } else if (!strcmp(mode, "compute")) {
        start_thread(argument, compute_forever, 0);
        start_thread("locked", compute_forever, true);
    } else if (!strcmp(mode, "named")) {
        start_thread(argument, sleep_forever, 0);
    } else if (!strcmp(mode, "waits")) {
        start_waits();
    } else if (!strcmp(mode, "yield")) {
        for (long i = 0; i < number; i++)
            start_thread("yielder", yield_forever, 0);
    } else if (!strcmp(mode, "idle")) {
        for (long i = 0; i < number; i++)
            start_thread(NULL, sleep_forever, 0);
    } else if (!strcmp(mode, "ping-pong")) {
        start_ping_pong(number);
        start_thread("idle", sleep_forever, 0);
        start_thread("joiner", start_and_join_threads, 0);
    } else if (!strcmp(mode, "transfer")) {
        start_thread("writer", write_blocks, 0);
        start_thread("reader", read_blocks, 0);
        start_ping_pong(0);
    } else if (!strcmp(mode, "blocked-writes")) {
        start_thread("reader", read_from_blocked_writers, 0);
    } else if (!strcmp(mode, "seccomp")) {
        forbid_memfd_create();
        start_thread(NULL, sleep_forever, 0);
    } else if (!strcmp(mode, "sigprof")) {
        start_profiling_timer();
        start_thread("compute", compute_forever, 0);
    } else {
        CHECK(!strcmp(mode, "dlopen"));
        start_thread("loader", compute_in_new_library, 0);
    }
}

// Answers each line of stdin with the progress count, the number of SIGPROFs, and the CPU seconds.
int main(int argc, char **argv) {
    CHECK(argc > 1 && !pipe(slow_pipe) && !pipe(ping_pipe) && !pipe(pong_pipe));
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    start_mode(argv[1], argc > 2 ? argv[2] : "0");
    setlinebuf(stdout);
    puts("ready");
    for (int character; (character = getchar()) != EOF;)
        if (character == '\n')
            printf("%ld %ld %f\n", progress, signal_count, read_cpu_seconds(CLOCK_PROCESS_CPUTIME_ID));
    return 0;
}

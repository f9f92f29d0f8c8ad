// usage: own-syscalls [early|late NUMBER [PRCTL_OPTION]]
// Runs threads that use pipes, sockets, a file, timeouts, signals and the CPU. With arguments, first installs
// a filter for all threads that kills the process on one syscall: before the first thread, or after it.
#include "../support/check.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

enum { THREAD_COUNT = 8, ROUND_COUNT = 8 };

static int channels[THREAD_COUNT / 2][2];
static sem_t filter_installed;

static void install_kill_filter(int number, const char *option) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, option ? 0 : 2, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, option ? strtoul(option, NULL, 0) : 0, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {ARRAY_SIZE(code), code};
    REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0);
}

static void ignore_signal(int sig, siginfo_t *info, void *context) {}

static void transfer_bytes(long id) {
    const int *channel = channels[id / 2];
    REQUIRE(sem_wait(&filter_installed) == 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        if (id % 2) {
            sleep_ms(1);
            write_byte(channel[1], 'x');
        } else {
            REQUIRE(round % 2 || poll(&(struct pollfd){channel[0], POLLIN}, 1, TIMEOUT_MS) == 1);
            read_byte(channel[0]);
        }
    }
    REQUIRE(pthread_kill(pthread_self(), SIGUSR1) == 0);
    spin_ms(8);
    const char *paths[] = {"/proc/thread-self/stat", "/proc/self/exe", "/dev/zero"};
    for (int i = 0; i < ARRAY_SIZE(paths); i++) {
        int fd = open(paths[i], O_RDONLY);
        read_byte(fd);
        close(fd);
    }
}

int main(int argc, char **argv) {
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && sem_init(&filter_installed, 0, 0) == 0);
    if (argc > 2 && !strcmp(argv[1], "early"))
        install_kill_filter(atoi(argv[2]), argv[3]);
    install_handler(SIGUSR1, ignore_signal, 0);
    REQUIRE(pipe(channels[0]) == 0 && pipe(channels[1]) == 0);
    open_unix_pair(channels[2]);
    open_tcp_pair(channels[3]);
    pthread_t threads[THREAD_COUNT];
    start_threads(threads, THREAD_COUNT, transfer_bytes);
    if (argc > 2 && !strcmp(argv[1], "late"))
        install_kill_filter(atoi(argv[2]), argv[3]);
    for (int i = 0; i < THREAD_COUNT; i++)
        REQUIRE(sem_post(&filter_installed) == 0);
    join_threads(threads, THREAD_COUNT);
}

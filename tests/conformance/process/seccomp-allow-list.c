// A thread whose seccomp filter kills the process for any syscall outside `allowed` can still block, lock,
// sleep, compute, handle signals and exit.
#include "calls.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

ALLOW_LOCKED_THREADS(1, "a seccomp filter belongs to a kernel thread");

static const int allowed[] = {SYS_read,          SYS_write,        SYS_futex,          SYS_clock_nanosleep,
                              SYS_clock_gettime, SYS_rt_sigreturn, SYS_rt_sigprocmask, SYS_madvise,
                              SYS_exit};
static int requests[2], replies[2];
static sem_t semaphore;
static atomic_int signal_count;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    signal_count++;
}

static void install_allow_list(void) {
    struct sock_filter rules[ARRAY_SIZE(allowed) + 3] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    for (int i = 0; i < ARRAY_SIZE(allowed); i++)
        rules[1 + i] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, allowed[i], ARRAY_SIZE(allowed) - i, 0);
    rules[ARRAY_SIZE(allowed) + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
    rules[ARRAY_SIZE(allowed) + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ARRAY_SIZE(rules), rules}) == 0);
}

static void echo_bytes(void) {
    write_byte(replies[1], 0);
    write_byte(replies[1], read_byte(requests[0]));
}

static long run_filtered_thread(long id) {
    install_allow_list();
    echo_bytes();
    REQUIRE(sem_wait(&semaphore) == 0);
    sleep_ms(2);
    spin_ms(30);
    return 1;
}

static void signal_and_exchange_byte(pthread_t thread) {
    signal_count = 0;
    read_byte(replies[0]);
    sleep_ms(BLOCK_DELAY_MS);
    pthread_kill(thread, SIGUSR1);
    WAIT_UNTIL(signal_count, "the filtered thread did not handle SIGUSR1");
    write_byte(requests[1], 'e');
    REQUIRE(read_byte(replies[0]) == 'e');
}

int main(void) {
    if (prctl(PR_GET_SECCOMP) < 0)
        return SKIP;
    REQUIRE(pipe(requests) == 0 && pipe(replies) == 0 && sem_init(&semaphore, 0, 0) == 0);
    install_handler(SIGUSR1, handle_signal, SA_RESTART);
    struct call *call = start_call(run_filtered_thread, 0);
    signal_and_exchange_byte(call->thread);
    EXPECT_BLOCKED(call);
    sem_post(&semaphore);
    spin_ms(30);
    REQUIRE(FINISH_CALL(call) == 1);
}

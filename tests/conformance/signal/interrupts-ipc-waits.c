// A handled signal ends mq_receive, semop and msgrcv with EINTR. SA_RESTART restarts only mq_receive.
#include "calls.h"
#include <mqueue.h>
#include <sys/msg.h>
#include <sys/sem.h>

enum { NON_RESTARTING_SIGNAL = SIGUSR1, RESTARTING_SIGNAL = SIGUSR2 };
static atomic_int restart_count;

static void count_restart(int sig, siginfo_t *info, void *context) {
    restart_count++;
}

static long call_mq_receive(long queue) {
    char buffer[8];
    return mq_receive((mqd_t)queue, buffer, sizeof buffer, NULL);
}

static long call_semop(long semaphore_id) {
    return semop((int)semaphore_id, &(struct sembuf){.sem_op = -1}, 1);
}

static long call_msgrcv(long queue_id) {
    long buffer[2];
    return msgrcv((int)queue_id, buffer, 1, 0, 0);
}

static void test_mq_receive(mqd_t queue) {
    struct call *call = START_BLOCKED_CALL(call_mq_receive, queue);
    for (int i = 1; i <= 2; i++) {
        pthread_kill(call->thread, RESTARTING_SIGNAL);
        WAIT_UNTIL(restart_count == i, "no handler ran during mq_receive");
        EXPECT_BLOCKED(call);
    }
    EXPECT_ERRNO(INTERRUPT_CALL(call, NON_RESTARTING_SIGNAL), EINTR);
}

int main(void) {
    char name[32];
    snprintf(name, sizeof name, "/waits-%d", getpid());
    mqd_t queue =
        mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 8});
    mq_unlink(name);
    int semaphore_id = semget(IPC_PRIVATE, 1, 0600), queue_id = msgget(IPC_PRIVATE, 0600), exit_pipe[2];
    REQUIRE(pipe(exit_pipe) == 0);
    // The child removes the System V objects at EOF on exit_pipe, however the parent terminates.
    pid_t child = fork_checked();
    if (!child) {
        setsid();
        close(exit_pipe[1]);
        try_read_byte(exit_pipe[0]);
        semctl(semaphore_id, 0, IPC_RMID);
        msgctl(queue_id, IPC_RMID, NULL);
        _exit(0);
    }
    int is_supported = queue >= 0 && semaphore_id >= 0 && queue_id >= 0;
    if (is_supported) {
        install_handler(NON_RESTARTING_SIGNAL, noop_handler, 0);
        install_handler(RESTARTING_SIGNAL, count_restart, SA_RESTART);
        test_mq_receive(queue);
        EXPECT_ERRNO(INTERRUPT_CALL(START_BLOCKED_CALL(call_semop, semaphore_id), RESTARTING_SIGNAL), EINTR);
        EXPECT_ERRNO(INTERRUPT_CALL(START_BLOCKED_CALL(call_msgrcv, queue_id), RESTARTING_SIGNAL), EINTR);
    }
    close(exit_pipe[1]);
    wait_for_child(child, 0);
    return is_supported ? 0 : SKIP;
}

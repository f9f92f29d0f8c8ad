// Another process sends a signal and then ends a thread's wait. If only that thread has the signal unblocked,
// its handler has run when the wait returns, for every kind of wait.
#include "check.h"
#include <mqueue.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/msg.h>
#include <sys/sem.h>

ALLOW_LOCKED_THREADS(1, "the last phase changes the nice value in order to test a locked thread");

enum { ROUND_COUNT = 60 };
enum {
    PIPE,
    SPLICE,
    SOCKET,
    POLL,
    EPOLL,
    EVENT,
    SEMAPHORE,
    FLOCK,
    RECORD_LOCK,
    SYSV_SEM,
    SYSV_QUEUE,
    QUEUE,
    KIND_COUNT
};

static volatile sig_atomic_t handled;
static int command_pipe[2], ready_pipe[2], data_pipe[2], sockets[2], epoll, event, file, sink, sysv_sem,
    sysv_queue;
static mqd_t queue;
static sem_t *semaphore;
static atomic_int *is_sent;
static struct {
    long type;
    char byte;
} message = {1};

static void handle_signal(int sig, siginfo_t *info, void *context) {
    handled = 1;
}

static int set_file_lock(int kind, int acquire) {
    return kind == FLOCK ? flock(file, acquire ? LOCK_EX : LOCK_UN)
                         : fcntl(file, F_SETLKW, &(struct flock){.l_type = acquire ? F_WRLCK : F_UNLCK});
}

static long wait_once(int kind) {
    uint64_t word;
    switch (kind) {
    case PIPE:
        return read(data_pipe[0], &word, 1);
    case SPLICE:
        return splice(data_pipe[0], NULL, sink, NULL, 1, 0);
    case SOCKET:
        return recv(sockets[0], &word, 1, 0);
    case POLL:
        return poll(&(struct pollfd){data_pipe[0], POLLIN}, 1, -1);
    case EPOLL:
        return epoll_wait(epoll, &(struct epoll_event){0}, 1, -1);
    case EVENT:
        return eventfd_read(event, &word);
    case SEMAPHORE:
        return sem_wait(semaphore);
    case SYSV_SEM:
        return semop(sysv_sem, &(struct sembuf){.sem_op = -1}, 1);
    case SYSV_QUEUE:
        return msgrcv(sysv_queue, &message, 1, 0, 0);
    case QUEUE:
        return mq_receive(queue, (char *)&word, 1, NULL);
    default:
        return set_file_lock(kind, 1);
    }
}

static long end_wait(int kind) {
    switch (kind) {
    case PIPE:
    case SPLICE:
    case POLL:
    case EPOLL:
        return write(data_pipe[1], "", 1);
    case SOCKET:
        return write(sockets[1], "", 1);
    case EVENT:
        return eventfd_write(event, 1);
    case SEMAPHORE:
        return sem_post(semaphore);
    case SYSV_SEM:
        return semop(sysv_sem, &(struct sembuf){.sem_op = 1}, 1);
    case SYSV_QUEUE:
        return msgsnd(sysv_queue, &message, 1, 0);
    case QUEUE:
        return mq_send(queue, "", 1, 0);
    default:
        return set_file_lock(kind, 0);
    }
}

// Each process needs an open file description of its own.
static void reopen_lock_file(void) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    REQUIRE((file = open(path, O_RDWR)) >= 0);
}

static void signal_and_wake(void) {
    reopen_lock_file();
    close(command_pipe[1]);
    for (char kind; read(command_pipe[0], &kind, 1) == 1;) {
        REQUIRE((kind != FLOCK && kind != RECORD_LOCK) || set_file_lock(kind, 1) == 0);
        write_byte(ready_pipe[1], 0);
        usleep(scale_duration(500));
        *is_sent = 1;
        REQUIRE(kill(getppid(), SIGUSR1) == 0 && end_wait(kind) >= 0);
    }
    semctl(sysv_sem, 0, IPC_RMID);
    msgctl(sysv_queue, IPC_RMID, NULL);
    _exit(0);
}

static void receive_signals(long is_main) {
    int late_counts[KIND_COUNT] = {0};
    change_signal_mask(SIG_UNBLOCK, SIGUSR1);
    for (int round = 0; round < ROUND_COUNT * KIND_COUNT; round++) {
        int kind = round % KIND_COUNT;
        handled = 0;
        *is_sent = 0;
        write_byte(command_pipe[1], (char)kind);
        read_byte(ready_pipe[0]);
        int waits_before_send =
            !*is_sent; // a preemption here can make this stale, so one late handler is allowed
        while (wait_once(kind) < 0)
            REQUIRE(errno == EINTR);
        late_counts[kind] += waits_before_send && !handled;
        CHECK(late_counts[kind] <= 1, "a wait of kind %d ended before %s thread's handler ran", kind,
              is_main ? "the main" : "a second");
        WAIT_UNTIL(handled, "the signal did not arrive");
        if (kind == POLL || kind == EPOLL)
            read_byte(data_pipe[0]);
        REQUIRE((kind != FLOCK && kind != RECORD_LOCK) || set_file_lock(kind, 0) == 0);
    }
    change_signal_mask(SIG_BLOCK, SIGUSR1);
}

int main(void) {
    char name[32];
    snprintf(name, sizeof name, "/before-wake-up-%d", getpid());
    queue = mq_open(name, O_RDWR | O_CREAT, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 1});
    sysv_sem = semget(IPC_PRIVATE, 1, 0600);
    sysv_queue = msgget(IPC_PRIVATE, 0600);
    REQUIRE(queue >= 0 && mq_unlink(name) == 0 && sysv_sem >= 0 && sysv_queue >= 0);
    REQUIRE(pipe(command_pipe) == 0 && pipe(ready_pipe) == 0 && pipe(data_pipe) == 0 &&
            (event = eventfd(0, 0)) >= 0);
    REQUIRE((epoll = epoll_create1(0)) >= 0 && (sink = open("/dev/null", O_WRONLY)) >= 0);
    REQUIRE(epoll_ctl(epoll, EPOLL_CTL_ADD, data_pipe[0], &(struct epoll_event){EPOLLIN}) == 0);
    REQUIRE((file = memfd_create("lock", 0)) >= 0);
    open_unix_pair(sockets);
    is_sent = map_shared_memory(sizeof *is_sent);
    REQUIRE(sem_init(semaphore = map_shared_memory(sizeof *semaphore), 1, 0) == 0);
    install_handler(SIGUSR1, handle_signal, SA_RESTART);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    pid_t child = fork_checked();
    if (!child)
        signal_and_wake();
    reopen_lock_file();
    join_thread(start_thread(receive_signals, 0));
    receive_signals(1);
    REQUIRE(nice(1) != -1); // goro locks the thread to a kernel thread
    receive_signals(1);
    close(command_pipe[1]);
    wait_for_child(child, 0);
}

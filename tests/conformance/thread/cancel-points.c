// Cancellation terminates a thread in each kind of blocking call, and the cancelled wait leaves no state
// behind: a later wait on the same object succeeds.
#include "calls.h"
#include <sys/epoll.h>

enum {
    WRITE,
    ACCEPT,
    RECV,
    SELECT,
    EPOLL,
    SIGWAIT,
    SUSPEND,
    PAUSE,
    WAIT,
    JOIN,
    SEMAPHORE,
    SHARED_SEMAPHORE,
    VARIANT_COUNT
};
static int full_pipe[2], sockets[2], listener, epoll;
static sem_t semaphore, *shared_semaphore;
static pthread_t idle_thread;

static long call_blocking(long variant) {
    sigset_t set = make_signal_set(SIGUSR1);
    struct epoll_event event;
    switch (variant) {
    case WRITE:
        return try_write_byte(full_pipe[1]);
    case ACCEPT:
        return accept(listener, NULL, NULL);
    case RECV:
        return recv(sockets[0], &event, 1, 0);
    case SELECT:
        return select(0, NULL, NULL, NULL, NULL);
    case EPOLL:
        return epoll_wait(epoll, &event, 1, -1);
    case SIGWAIT:
        return sigwaitinfo(&set, NULL);
    case SUSPEND:
        return sigsuspend(&set);
    case PAUSE:
        return pause();
    case WAIT:
        return wait(NULL);
    case JOIN:
        return pthread_join(idle_thread, NULL);
    case SEMAPHORE:
        return sem_wait(&semaphore);
    default:
        return sem_wait(shared_semaphore);
    }
}

static void run_cancel_target(long variant) {
    FAIL("call %ld returned %ld", variant, call_blocking(variant));
}

int main(void) {
    struct sockaddr_in addr;
    pid_t child = fork_checked();
    if (!child)
        pause_forever(0);
    REQUIRE(pipe(full_pipe) == 0 && (epoll = epoll_create1(0)) >= 0);
    long filled_bytes = fill_until_blocking(full_pipe[1]);
    open_unix_pair(sockets);
    listener = open_tcp_listener(&addr);
    shared_semaphore = map_shared_memory(sizeof(sem_t));
    REQUIRE(sem_init(&semaphore, 0, 0) == 0 && sem_init(shared_semaphore, 1, 0) == 0);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    idle_thread = start_thread(pause_forever, 0);

    for (int i = 0; i < 2 * VARIANT_COUNT; i++) {
        pthread_t thread = start_thread(run_cancel_target, i / 2);
        if (i % 2)
            sleep_ms(BLOCK_DELAY_MS);
        REQUIRE(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED);
    }

    connect_tcp_socket(&addr);
    write_byte(sockets[1], 0);
    kill(getpid(), SIGUSR1);
    kill(child, SIGKILL);
    sem_post(&semaphore);
    sem_post(shared_semaphore);
    pthread_cancel(idle_thread);
    static const int repeated_calls[] = {ACCEPT, RECV, SIGWAIT, WAIT, JOIN, SEMAPHORE, SHARED_SEMAPHORE};
    for (int i = 0; i < ARRAY_SIZE(repeated_calls); i++)
        CHECK(FINISH_CALL(start_call(call_blocking, repeated_calls[i])) >= 0,
              "call %d failed after a cancellation", repeated_calls[i]);
    close(full_pipe[1]);
    REQUIRE(read_to_eof(full_pipe[0]) == filled_bytes);
}

// A handled signal ends a blocked call with EINTR. SA_RESTART restarts read, accept, sem_wait and flock, but
// not nanosleep, poll, epoll_wait or recv with SO_RCVTIMEO. Ignored and blocked signals interrupt no call.
#include "check.h"
#include <sys/epoll.h>
#include <sys/file.h>

enum { READ, ACCEPT, SEM_WAIT, FLOCK, POLL, EPOLL_WAIT, TIMED_RECV, NANOSLEEP, CALL_COUNT };
enum {
    NON_RESTARTING_SIGNAL = SIGUSR1,
    RESTARTING_SIGNAL = SIGUSR2,
    IGNORED = SIGHUP,
    DEFAULT_IGNORED = SIGWINCH,
    BLOCKED = SIGTERM
};
static const char *names[] = {"read", "accept",     "sem_wait",   "flock",
                              "poll", "epoll_wait", "timed recv", "nanosleep"};

struct wait_state {
    int call, expects_eintr, fds[2], epoll, listener, holder_fd, waiter_fd, error;
    sem_t sem;
    atomic_int done;
};

static void handle_signal(int sig, siginfo_t *info, void *context) {}

static void call_blocking(long arg) {
    struct wait_state *state = (void *)arg;
    struct timespec duration = {0, 150000000}, remaining = {-1, 0};
    struct epoll_event event;
    long result = 0;
    switch (state->call) {
    case READ:
        result = read(state->fds[0], &event, 1);
        break;
    case ACCEPT:
        result = accept(state->listener, NULL, NULL);
        break;
    case SEM_WAIT:
        result = sem_wait(&state->sem);
        break;
    case FLOCK:
        result = flock(state->waiter_fd, LOCK_EX);
        break;
    case POLL:
        result = poll(&(struct pollfd){state->fds[0], POLLIN}, 1, -1);
        break;
    case EPOLL_WAIT:
        result = epoll_wait(state->epoll, &event, 1, -1);
        break;
    case TIMED_RECV:
        result = recv(state->fds[0], &event, 1, 0);
        break;
    case NANOSLEEP:
        result = nanosleep(state->expects_eintr ? &(struct timespec){8} : &duration, &remaining);
        break;
    }
    state->error = result < 0 ? errno : 0;
    if (state->call == NANOSLEEP && result)
        CHECK(remaining.tv_sec > 0 && remaining.tv_sec <= 8, "nanosleep reported %ld s remaining",
              remaining.tv_sec);
    state->done = 1;
}

static void check_call_with_signal(int call, int sig) {
    int expects_eintr = sig == NON_RESTARTING_SIGNAL || (sig == RESTARTING_SIGNAL && call >= POLL);
    struct wait_state state = {call, expects_eintr, .epoll = epoll_create1(0),
                               .holder_fd = memfd_create("lock", 0)};
    struct sockaddr_in addr;
    char path[32];
    open_unix_pair(state.fds);
    sem_init(&state.sem, 0, 0);
    state.listener = open_tcp_listener(&addr);
    sprintf(path, "/proc/self/fd/%d", state.holder_fd);
    REQUIRE((state.waiter_fd = open(path, O_RDWR)) >= 0 && flock(state.holder_fd, LOCK_EX) == 0);
    epoll_ctl(state.epoll, EPOLL_CTL_ADD, state.fds[0], &(struct epoll_event){EPOLLIN});
    if (call == TIMED_RECV)
        setsockopt(state.fds[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){8}, sizeof(struct timeval));

    pthread_t thread = start_thread(call_blocking, (long)&state);
    if (expects_eintr)
        WAIT_UNTIL((pthread_kill(thread, sig), state.done), "signal %d does not interrupt %s", sig,
                   names[call]);
    else
        for (int i = 0; i < 5; i++)
            sleep_ms(4), pthread_kill(thread, sig);
    write_byte(state.fds[1], 0);
    connect_tcp_socket(&addr);
    sem_post(&state.sem);
    close(state.holder_fd);
    join_thread(thread);
    CHECK(state.error == (expects_eintr ? EINTR : 0), "with signal %d, %s returned errno %d", sig,
          names[call], state.error);
}

static void check_call(long call) {
    static const int signals[] = {NON_RESTARTING_SIGNAL, RESTARTING_SIGNAL, IGNORED, DEFAULT_IGNORED,
                                  BLOCKED};
    for (int i = 0; i < ARRAY_SIZE(signals); i++)
        check_call_with_signal(call, signals[i]);
}

int main(void) {
    install_handler(NON_RESTARTING_SIGNAL, handle_signal, 0);
    install_handler(RESTARTING_SIGNAL, handle_signal, SA_RESTART);
    signal(IGNORED, SIG_IGN);
    change_signal_mask(SIG_BLOCK, BLOCKED);
    run_threads(CALL_COUNT, check_call);
}

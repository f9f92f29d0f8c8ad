// usage: server SOCKET
// An echo server with a thread per connection. It copies each input line through the mechanism that the
// line's first byte selects, and replies with the line reversed. On SIGTERM it prints the number of SIGRTMIN
// signals that it handled, and exits.
#include "../support/check.h"
#include <sys/file.h>
#include <sys/un.h>

enum { LINE_BYTES = 8192, CHAIN_LENGTH = 8 };

struct request {
    const char *in;
    char out[LINE_BYTES];
    long size;
    int fds[2];
    int next_offset;
    sem_t done;
};

static atomic_long signals_handled;
static __thread struct request *current_request;
static pthread_attr_t detached_attr;

static void copy_input(struct request *request) {
    memcpy(request->out, request->in, request->size);
}

static void send_all(int fd, const char *bytes, long size) {
    for (long n; size; bytes += n, size -= n)
        REQUIRE((n = write(fd, bytes, size)) > 0);
}

static void read_output(struct request *request) {
    for (long n, total = 0; total < request->size; total += n)
        REQUIRE((n = read(request->fds[0], request->out + total, request->size - total)) > 0);
    REQUIRE(close(request->fds[0]) == 0 && close(request->fds[1]) == 0);
}

static void wait_for_semaphore(sem_t *semaphore) {
    while (sem_wait(semaphore))
        REQUIRE(errno == EINTR);
}

// Copies every CHAIN_LENGTH-th byte, then starts and joins the next thread of the chain.
static void copy_stride(long arg) {
    struct request *request = (struct request *)arg;
    int offset = request->next_offset++;
    for (long i = offset; i < request->size; i += CHAIN_LENGTH)
        request->out[i] = request->in[i];
    if (offset + 1 < CHAIN_LENGTH)
        join_thread(start_thread(copy_stride, arg));
}

static void copy_via_threads(struct request *request) {
    copy_stride((long)request);
}

static void write_input(long arg) {
    struct request *request = (struct request *)arg;
    send_all(request->fds[1], request->in, request->size);
}

static void copy_via_pipe(struct request *request) {
    REQUIRE(pipe(request->fds) == 0);
    pthread_t writer = start_thread(write_input, (long)request);
    read_output(request);
    join_thread(writer);
}

static void copy_via_fork(struct request *request) {
    REQUIRE(pipe(request->fds) == 0);
    pid_t child = fork_checked();
    if (!child) {
        write_input((long)request);
        _exit(0);
    }
    read_output(request);
    wait_for_child(child, 0);
}

// Every thread uses the same file, so the lock is contended.
static void copy_via_file(struct request *request) {
    int fd = open("scratch", O_RDWR | O_CREAT, 0600);
    REQUIRE(fd >= 0 && flock(fd, LOCK_EX) == 0);
    REQUIRE(pwrite(fd, request->in, request->size, 0) == request->size);
    REQUIRE(request->size % 16 || fdatasync(fd) == 0);
    REQUIRE(pread(fd, request->out, request->size, 0) == request->size);
    REQUIRE(flock(fd, LOCK_UN) == 0 && close(fd) == 0);
}

static void on_timer(union sigval value) {
    struct request *request = value.sival_ptr;
    copy_input(request);
    sem_post(&request->done);
}

static void copy_via_timer(struct request *request) {
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer, .sigev_value.sival_ptr = request};
    timer_t timer;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = request->size * 100}, NULL) ==
            0);
    wait_for_semaphore(&request->done);
    REQUIRE(timer_delete(timer) == 0);
}

static void on_copy_signal(int sig, siginfo_t *info, void *context) {
    copy_input(current_request);
    sem_post(&current_request->done);
}

static void send_copy_signal(long thread) {
    REQUIRE(pthread_kill(thread, SIGUSR1) == 0);
}

static void copy_via_signal(struct request *request) {
    current_request = request;
    pthread_t sender = start_thread(send_copy_signal, (long)pthread_self());
    wait_for_semaphore(&request->done);
    join_thread(sender);
}

static void sleep_until_cancelled(long arg) {
    pthread_cleanup_push((void (*)(void *))copy_input, (void *)arg);
    sleep_ms(1000000);
    pthread_cleanup_pop(0);
}

static void copy_via_cancellation(struct request *request) {
    // Cancellation can unwind a running handler, whose signal would then not be counted.
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    pthread_t sleeper = start_thread(sleep_until_cancelled, (long)request);
    change_signal_mask(SIG_UNBLOCK, SIGRTMIN);
    sleep_ms(request->size % 2);
    REQUIRE(pthread_cancel(sleeper) == 0 && join_thread(sleeper) == PTHREAD_CANCELED);
}

static void copy_after_spinning(struct request *request) {
    spin_ms(request->size % 64 ? 0 : 15); // occasionally long enough to be preempted
    copy_input(request);
}

static void serve_connection(long fd) {
    static void (*const mechanisms[])(struct request *) = {
        copy_via_threads, copy_via_pipe,   copy_via_fork,         copy_via_file,
        copy_via_timer,   copy_via_signal, copy_via_cancellation, copy_after_spinning};
    char line[LINE_BYTES];
    FILE *input = fdopen(fd, "r");
    REQUIRE(input);
    while (fgets(line, sizeof line, input)) {
        struct request request = {.in = line, .size = strlen(line) - 1};
        REQUIRE(sem_init(&request.done, 0, 0) == 0);
        mechanisms[(unsigned char)line[0] % ARRAY_SIZE(mechanisms)](&request);
        for (long i = 0; i < request.size; i++)
            line[i] = request.out[request.size - 1 - i];
        send_all(fd, line, request.size + 1);
    }
    REQUIRE(!ferror(input) && fclose(input) == 0);
}

static void accept_connections(long listener) {
    for (;;) {
        int fd = accept(listener, NULL, NULL);
        REQUIRE(fd >= 0);
        start_thread_with_attr(&detached_attr, serve_connection, fd);
    }
}

static void count_signal(int sig, siginfo_t *info, void *context) {
    signals_handled++;
}

int main(int argc, char **argv) {
    struct sockaddr_un address = {AF_UNIX};
    REQUIRE(argc == 2);
    snprintf(address.sun_path, sizeof address.sun_path, "%s", argv[1]);
    install_handler(SIGRTMIN, count_signal, SA_RESTART);
    install_handler(SIGUSR1, on_copy_signal, SA_RESTART);
    change_signal_mask(SIG_BLOCK, SIGTERM);
    pthread_attr_init(&detached_attr);
    pthread_attr_setdetachstate(&detached_attr, PTHREAD_CREATE_DETACHED);

    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 128) == 0);
    start_thread(accept_connections, listener);
    // Otherwise the main thread would receive every process-directed signal.
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    dprintf(1, "ready for connections\n");

    int sig;
    sigset_t term = make_signal_set(SIGTERM);
    REQUIRE(sigwait(&term, &sig) == 0);
    dprintf(1, "handled %ld signals\n", signals_handled);
}

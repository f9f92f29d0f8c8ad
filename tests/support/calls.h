// Helpers for cases that start a blocking call on a new thread, and then unblock or interrupt it.
#pragma once
#include "check.h"
#include <linux/futex.h>
#include <sys/ioctl.h>

// A thread usually blocks within BLOCK_DELAY_MS. A case must also pass if it takes longer.
enum { BLOCK_DELAY_MS = 5, LONG_TIMEOUT_S = 1000 };

struct call {
    long (*function)(long);
    long arg, result;
    int error, done;
    pid_t tid;
    pthread_t thread;
};

static inline int is_call_done(struct call *call) {
    return __atomic_load_n(&call->done, __ATOMIC_ACQUIRE);
}

static inline void *run_call(void *arg) {
    struct call *call = (struct call *)arg;
    __atomic_store_n(&call->tid, gettid(), __ATOMIC_RELEASE);
    call->result = call->function(call->arg);
    call->error = errno;
    __atomic_store_n(&call->done, 1, __ATOMIC_RELEASE);
    return NULL;
}

// Starts function(arg) on a new thread. FINISH_CALL or INTERRUPT_CALL frees the result.
static inline struct call *start_call(long (*function)(long), long arg) {
    struct call *call = (struct call *)calloc(1, sizeof *call);
    REQUIRE(call);
    call->function = function;
    call->arg = arg;
    REQUIRE(pthread_create(&call->thread, NULL, run_call, call) == 0);
    WAIT_UNTIL(__atomic_load_n(&call->tid, __ATOMIC_ACQUIRE), "the thread of a call did not start");
    return call;
}

static inline struct call *expect_blocked(int line, struct call *call) {
    sleep_ms(BLOCK_DELAY_MS);
    if (is_call_done(call))
        fail_at_line(line, "a call that should block returned %ld (errno %d)", call->result, call->error);
    return call;
}

static inline long finish_call(int line, struct call *call, int sig) {
    for (long end = get_time_ms() + TIMEOUT_MS; !is_call_done(call); sleep_ms(1)) {
        if (get_time_ms() >= end)
            fail_at_line(line, "a call with argument %ld did not return", call->arg);
        if (sig)
            pthread_kill(call->thread, sig);
    }
    join_thread(call->thread);
    long result = call->result;
    int error = call->error;
    free(call);
    errno = error;
    return result;
}

#define EXPECT_BLOCKED(call) expect_blocked(__LINE__, call)
#define START_BLOCKED_CALL(function, arg) EXPECT_BLOCKED(start_call(function, arg))
// Both wait for the call, return its result and set errno. INTERRUPT_CALL sends sig until the call returns.
#define FINISH_CALL(call) finish_call(__LINE__, call, 0)
#define INTERRUPT_CALL(call, sig) finish_call(__LINE__, call, sig)

static inline void noop_handler(int sig, siginfo_t *info, void *context) {}

static inline void pause_forever(long id) {
    for (;;)
        pause();
}

// Makes the process permanently multithreaded, with a detached thread that blocks all signals.
static inline void start_idle_thread(void) {
    sigset_t all, old;
    sigfillset(&all);
    REQUIRE(pthread_sigmask(SIG_SETMASK, &all, &old) == 0);
    REQUIRE(pthread_detach(start_thread(pause_forever, 0)) == 0);
    REQUIRE(pthread_sigmask(SIG_SETMASK, &old, NULL) == 0);
}

static inline long try_read_byte(long fd) {
    char byte;
    return read((int)fd, &byte, 1);
}

static inline long try_write_byte(long fd) {
    return write((int)fd, "x", 1);
}

static inline int get_unread_bytes(int fd) {
    int count;
    REQUIRE(ioctl(fd, FIONREAD, &count) == 0);
    return count;
}

// Writes until the next write would block, and returns the byte count.
static inline long fill_until_blocking(int fd) {
    static const char zeros[4096] = {0};
    int flags = fcntl(fd, F_GETFL);
    long total = 0;
    REQUIRE(fcntl(fd, F_SETFL, flags | O_NONBLOCK) == 0);
    for (long n; (n = write(fd, zeros, sizeof zeros)) > 0;)
        total += n;
    REQUIRE(errno == EAGAIN && fcntl(fd, F_SETFL, flags) == 0);
    return total;
}

// Reads until EOF, and returns the byte count.
static inline long read_to_eof(long fd) {
    char chunk[16384];
    long total = 0;
    for (long n; (n = read((int)fd, chunk, sizeof chunk)); total += n)
        REQUIRE(n > 0);
    return total;
}

static inline void close_pair(const int fds[2]) {
    REQUIRE(close(fds[0]) == 0 && close(fds[1]) == 0);
}

static inline void set_socket_option(int fd, int option, int value) {
    REQUIRE(setsockopt(fd, SOL_SOCKET, option, &value, sizeof value) == 0);
}

static inline long call_futex(void *word, int op, int value) {
    return syscall(SYS_futex, word, op, value, NULL, NULL, 0);
}

// Reads up to size - 1 bytes into text and returns text. The path is a printf format.
__attribute__((format(printf, 3, 4))) static inline char *read_text_file(char *text, size_t size,
                                                                         const char *format, ...) {
    char path[128];
    va_list args;
    va_start(args, format);
    vsnprintf(path, sizeof path, format, args);
    va_end(args);
    int fd = open(path, O_RDONLY);
    CHECK(fd >= 0, "cannot open %s (errno %d)", path, errno);
    long n = read(fd, text, size - 1);
    CHECK(n >= 0, "cannot read %s (errno %d)", path, errno);
    text[n] = 0;
    close(fd);
    return text;
}

// Returns the state letter that /proc reports for a thread of this process.
static inline char get_thread_state(pid_t tid) {
    char text[128];
    return strrchr(read_text_file(text, sizeof text, "/proc/self/task/%d/stat", tid), ')')[2];
}

// For a case whose result depends on the call having blocked.
static inline void wait_until_asleep(const struct call *call) {
    WAIT_UNTIL(get_thread_state(call->tid) == 'S', "a call with argument %ld did not block", call->arg);
}

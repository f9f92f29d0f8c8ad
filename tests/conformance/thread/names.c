// A name is per thread and is inherited by new threads. prctl, pthread_setname_np from any thread and /proc
// report the same name, and /proc/self/comm is the main thread's.
#include "calls.h"
#include <sys/prctl.h>

ALLOW_LOCKED_THREADS(1, "a thread that has forked is locked until its children are reaped");

static pthread_barrier_t barrier;

static void expect_name(const char *expected) {
    char text[512], line[32];
    REQUIRE(prctl(PR_GET_NAME, text) == 0);
    CHECK(!strcmp(text, expected), "the thread's name is %s, expected %s", text, expected);
    snprintf(line, sizeof line, "%s\n", expected);
    REQUIRE(!strcmp(read_text_file(text, sizeof text, "/proc/thread-self/comm"), line));
    REQUIRE(!strcmp(read_text_file(text, sizeof text, "/proc/self/task/%d/comm", gettid()), line));
    snprintf(line, sizeof line, "(%s)", expected);
    REQUIRE(strstr(read_text_file(text, sizeof text, "/proc/self/task/%d/stat", gettid()), line));
}

static const char *format_name(char name[16], const char *prefix, long id) {
    snprintf(name, 16, "%s %d", prefix, (unsigned char)id);
    return name;
}

static void expect_own_name(long id) {
    expect_name(format_name((char[16]){0}, "own", id));
}

static void run_worker(long id) {
    char name[16];
    expect_name("main thread");
    REQUIRE(prctl(PR_SET_NAME, "a name that is too long") == 0);
    expect_name("a name that is ");
    REQUIRE(pthread_setname_np(pthread_self(), format_name(name, "own", id)) == 0);
    join_thread(start_thread(expect_own_name, id));
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    expect_name(format_name(name, "given", id));
    if (id)
        return;
    pid_t pid = fork_checked();
    if (!pid) {
        expect_name(name);
        _exit(0);
    }
    wait_for_child(pid, 0);
}

int main(void) {
    pthread_t threads[6];
    char name[16], text[32];
    start_idle_thread();
    REQUIRE(prctl(PR_SET_NAME, "main thread") == 0);
    pthread_barrier_init(&barrier, NULL, ARRAY_SIZE(threads) + 1);
    start_threads(threads, ARRAY_SIZE(threads), run_worker);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < ARRAY_SIZE(threads); i++) {
        REQUIRE(pthread_getname_np(threads[i], text, sizeof text) == 0 &&
                !strcmp(text, format_name(name, "own", i)));
        REQUIRE(pthread_setname_np(threads[i], format_name(name, "given", i)) == 0);
    }
    pthread_barrier_wait(&barrier);
    join_threads(threads, ARRAY_SIZE(threads));
    expect_name("main thread");
    REQUIRE(!strcmp(read_text_file(text, sizeof text, "/proc/self/comm"), "main thread\n"));
}

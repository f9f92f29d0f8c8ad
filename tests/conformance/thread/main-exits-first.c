// After the main thread calls pthread_exit, the other threads keep running, can join it and receive
// process-directed signals. When the last one exits, atexit handlers run and the exit status is 0.
#include "check.h"

static pthread_t main_thread;
static atomic_int signalled, finished_count;

static void handle_signal(int sig, siginfo_t *info, void *context) {
    signalled = 1;
}
static void handle_exit(void) {
    printf("%d finished", finished_count);
}
static void sleep_and_exit(long id) {
    sleep_ms(10 + 3 * id), finished_count++;
}

static void join_main_thread(long id) {
    CHECK(join_thread(main_thread) == &main_thread, "joining the main thread returned the wrong value");
    kill(getpid(), SIGUSR1);
    WAIT_UNTIL(signalled, "no thread handled SIGUSR1 after the main thread exited");
    for (int i = 0; i < 8; i++)
        pthread_detach(start_thread(sleep_and_exit, i));
}

int main(int argc, char **argv) {
    if (argc > 1) {
        main_thread = pthread_self();
        install_handler(SIGUSR1, handle_signal, 0);
        atexit(handle_exit);
        pthread_detach(start_thread(join_main_thread, 0));
        sleep_ms(5);
        pthread_exit(&main_thread);
    }
    int fds[2];
    char text[32] = "";
    REQUIRE(pipe(fds) == 0);
    pid_t child = fork_checked();
    if (!child)
        dup2(fds[1], 1), REQUIRE(execl("/proc/self/exe", argv[0], "again", NULL) == 0);
    close(fds[1]);
    wait_for_child(child, 0);
    REQUIRE(read(fds[0], text, sizeof text - 1) >= 0);
    CHECK(!strcmp(text, "8 finished"), "at exit the process printed '%s', expected '8 finished'", text);
}

// vfork, posix_spawn, system and popen work from many threads concurrently, and the new program starts with
// its thread's signal mask. vfork shares memory and suspends only the calling thread.
#include "check.h"
#include <spawn.h>

ALLOW_LOCKED_THREADS(8, "a thread that has forked is locked until its children are reaped");

static char program_path[4096];

static void write_byte_after_delay(long fd) {
    sleep_ms(10), write_byte(fd, 0);
}

static void spawn_with_vfork(char **args) {
    int fds[2];
    REQUIRE(pipe2(fds, O_CLOEXEC) == 0);
    pthread_t thread = start_thread(write_byte_after_delay, fds[1]);
    volatile char received_byte = 1;
    pid_t child = vfork();
    if (!child) {
        signal(SIGUSR1, SIG_DFL);
        if (read(fds[0], (char *)&received_byte, 1) == 1)
            execv(program_path, args);
        _exit(2);
    }
    CHECK(child > 0 && !received_byte, "vfork did not wait for its child or share memory with it");
    wait_for_child(child, W_EXITCODE(42, 0));
    join_thread(thread);
}

static void run_worker(long id) {
    char number[16], command[4200], line[16] = "", *args[] = {program_path, number, NULL};
    pid_t child;
    change_signal_mask(SIG_BLOCK, SIGRTMIN + id);
    sprintf(number, "%ld", SIGRTMIN + id);
    spawn_with_vfork(args);
    REQUIRE(posix_spawn(&child, program_path, NULL, NULL, args, environ) == 0);
    wait_for_child(child, W_EXITCODE(42, 0));
    REQUIRE(posix_spawn(&child, "/dev/null/none", NULL, NULL, args, environ) == ENOTDIR);

    sprintf(command, "exec '%s' %s", program_path, number);
    expect_status(system(command), W_EXITCODE(42, 0));
    sprintf(command, "exec '%s' %s print", program_path, number);
    FILE *output = popen(command, "r");
    REQUIRE(output);
    int has_expected_output = fgets(line, sizeof line, output) && atoi(line) == SIGRTMIN + id;
    expect_status(pclose(output), W_EXITCODE(42, 0));
    CHECK(has_expected_output, "popen returned the wrong output");
    CHECK(is_signal_blocked(SIGRTMIN + id) && !is_signal_blocked(SIGCHLD),
          "starting a program changed the thread's mask");
}

static void handle_signal(int sig, siginfo_t *info, void *context) {}

int main(int argc, char **argv) {
    if (argc > 1) {
        for (int sig = 1; sig < NSIG; sig++)
            CHECK(is_signal_blocked(sig) == (sig == atoi(argv[1])),
                  "signal %d has the wrong mask bit in a new program", sig);
        if (argc > 2)
            puts(argv[1]);
        return 42;
    }
    sigset_t empty_set;
    sigemptyset(&empty_set);
    pthread_sigmask(SIG_SETMASK, &empty_set, NULL);
    REQUIRE(readlink("/proc/self/exe", program_path, sizeof program_path - 1) > 0);
    install_handler(SIGUSR1, handle_signal, 0);
    run_threads(8, run_worker);
    struct sigaction action;
    sigaction(SIGUSR1, NULL, &action);
    CHECK(action.sa_sigaction == handle_signal, "a child's signal setup leaked into the parent");
}

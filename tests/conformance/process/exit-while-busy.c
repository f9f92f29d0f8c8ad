// exit, abort, a fault or a fatal signal terminates the process with the correct status while other threads
// spin and block. During atexit handlers those threads still run and can be joined.
#include "check.h"
#include <sys/resource.h>

enum { EXIT_IN_THREAD, RETURN_FROM_MAIN, ABORT, CRASH, TERMINATE, EXIT_MODE_COUNT };
static const int statuses[] = {W_EXITCODE(42, 0), W_EXITCODE(43, 0), SIGABRT, SIGSEGV, SIGTERM};
static atomic_int *atexit_count;
static pthread_t counter_thread;
static int idle_pipe[2], release_pipe[2];

static void run_background_thread(long id) {
    if (id < 3)
        for (;;)
            __asm__ volatile("");
    if (id % 2)
        read_byte(idle_pipe[0]);
    for (;;)
        pause();
}

static void count_atexit_call(long id) {
    read_byte(release_pipe[0]), sleep_ms(2), ++*atexit_count;
}
static void handle_exit(void) {
    write_byte(release_pipe[1], 0), join_thread(counter_thread);
}

static void terminate_process(long exit_mode) {
    if (exit_mode == EXIT_IN_THREAD)
        exit(42);
    if (exit_mode == ABORT)
        abort();
    if (exit_mode == CRASH)
        *(volatile char *)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
    if (exit_mode == TERMINATE)
        kill(getpid(), SIGTERM), sleep_ms(TIMEOUT_MS);
}

int main(void) {
    atexit_count = map_shared_memory(sizeof *atexit_count);
    REQUIRE(pipe(idle_pipe) == 0 && pipe(release_pipe) == 0);
    for (int exit_mode = 0; exit_mode < EXIT_MODE_COUNT; exit_mode++) {
        *atexit_count = 0;
        pid_t child = fork_checked();
        if (!child) {
            pthread_t threads[8];
            REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
            counter_thread = start_thread(count_atexit_call, 0);
            atexit(handle_exit);
            start_threads(threads, 8, run_background_thread);
            sleep_ms(5);
            join_thread(start_thread(terminate_process, exit_mode));
            return 43;
        }
        wait_for_child(child, statuses[exit_mode]);
        CHECK(*atexit_count == (exit_mode <= RETURN_FROM_MAIN), "exit mode %d ran atexit %d times", exit_mode,
              *atexit_count);
    }
}

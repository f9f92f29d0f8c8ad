// Tests tests/support/multiplexing.c. Under goro, a process with an undeclared locked thread, or in native
// fallback, exits with status 1 and a diagnostic, however it would have terminated. Natively it does not.
#include "calls.h"
#include "preload/include/goro.h"

enum { THREAD_RETURN, THREAD_EXIT, EXIT, IMMEDIATE_EXIT, EXEC, FATAL_SIGNAL, NATIVE_FALLBACK, MODE_COUNT };

static void lock_and_terminate(long mode) {
    REQUIRE(goro_lock_thread() == 0);
    if (mode == THREAD_EXIT)
        pthread_exit(NULL);
    if (mode == EXIT)
        exit(0);
    if (mode == IMMEDIATE_EXIT)
        _exit(0);
    if (mode == EXEC)
        REQUIRE(execl("/bin/true", "true", NULL) == 0);
    if (mode == FATAL_SIGNAL)
        raise(SIGKILL);
}

static void run_child(int mode) {
    if (mode == NATIVE_FALLBACK)
        REQUIRE(setenv("GORO_DISABLE", "1", 1) == 0);
    join_thread(start_thread(lock_and_terminate, mode));
    _exit(0);
}

int main(void) {
    pid_t children[MODE_COUNT];
    int stderr_fds[MODE_COUNT];
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        int fds[2];
        REQUIRE(pipe(fds) == 0);
        if (!(children[mode] = fork_checked())) {
            REQUIRE(dup2(fds[1], 2) == 2);
            run_child(mode);
        }
        REQUIRE(close(fds[1]) == 0);
        stderr_fds[mode] = fds[0];
    }
    for (int mode = 0; mode < MODE_COUNT; mode++) {
        int status;
        char output[256] = "";
        REQUIRE(waitpid(children[mode], &status, 0) == children[mode]);
        REQUIRE(read(stderr_fds[mode], output, sizeof output - 1) >= 0);
        int expected_status = goro_request ? W_EXITCODE(1, 0) : mode == FATAL_SIGNAL ? SIGKILL : 0;
        CHECK(status == expected_status, "mode %d has wait status %#x, expected %#x: %s", mode, status,
              expected_status, output);
        if (goro_request)
            CHECK(strstr(output, mode == NATIVE_FALLBACK ? "native fallback" : "threads are locked"),
                  "mode %d printed '%s'", mode, output);
    }
}

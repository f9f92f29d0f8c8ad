#include "preload/cli/profile/launch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/cli/command.h"
#include "preload/cli/record/session.h"
#include "preload/cli/target.h"

enum { SIGNAL_STATUS_BASE = 128 };

static int child_pid;

static _Noreturn void run_in_child(char **command) {
    int count = 0;
    while (command[count])
        count++;
    char **argv = check_allocation(calloc((size_t)count + 3, sizeof *argv));
    argv[0] = "run";
    argv[1] = "--";
    memcpy(argv + 2, command, (size_t)count * sizeof *argv);
    optind = 0;
    exit(run_command.main(count + 2, argv));
}

static int get_exit_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? SIGNAL_STATUS_BASE + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

// After an error, the program would otherwise be left running in the background of the terminal.
static void wait_at_exit(void) {
    if (!session_was_terminated())
        waitpid(child_pid, NULL, 0);
}

int launch_program(char **command) {
    child_pid = fork();
    if (child_pid < 0)
        exit_with_error(EXIT_FAILURE, "cannot start %s: %s", *command, strerror(errno));
    if (!child_pid)
        run_in_child(command);
    atexit(wait_at_exit);
    signal(SIGCHLD, SIG_DFL); // if it were ignored, the child would leave no status
    while (target_get_kernel_thread_count(child_pid) < 2) {
        int wait_status;
        if (waitpid(child_pid, &wait_status, WNOHANG) > 0) {
            int status = get_exit_status(wait_status);
            if (status >= EXIT_REFUSED && status <= EXIT_NOT_FOUND)
                exit(status); // the child has printed the cause
            exit_with_error(status ? status : EXIT_FAILURE,
                            "no profile: %s ended before it was seen to create a thread", *command);
        }
        nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
    }
    return child_pid;
}

int launch_wait_for_exit(void) {
    int wait_status;
    if (waitpid(child_pid, &wait_status, 0) < 0)
        exit_with_error(EXIT_FAILURE, "cannot wait for process %d: %s", child_pid, strerror(errno));
    return get_exit_status(wait_status);
}

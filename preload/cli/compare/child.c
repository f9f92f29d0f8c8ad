#include "preload/cli/compare/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/cli/command.h"
#include "preload/cli/library.h"
#include "preload/inspect/state_reader.h"

#define STOP_TIMEOUT_NS (30 * SECOND)

static sigset_t awaited_signals, original_mask;
static int running_pids[2]; // a server and its load
static int fatal_signal;

static void replace_running_pid(int old_pid, int new_pid) {
    running_pids[running_pids[0] != old_pid] = new_pid;
}

// It is the first exit handler to be registered, so it runs after the others.
static void stop_children_at_exit(void) {
    for (size_t i = 0; i < ARRAY_SIZE(running_pids); i++)
        if (running_pids[i])
            kill(-running_pids[i], SIGTERM);
    if (fatal_signal) {
        sigprocmask(SIG_UNBLOCK, &awaited_signals, NULL);
        raise(fatal_signal);
    }
}

void children_init(void) {
    static const int signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&awaited_signals);
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
        struct sigaction action;
        if (!sigaction(signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
            sigaddset(&awaited_signals, signals[i]);
    }
    sigprocmask(SIG_BLOCK, &awaited_signals, &original_mask);
    atexit(stop_children_at_exit);
}

// An unlinked file, so that a child which writes much is never blocked.
static int create_stderr_file(void) {
    FILE *file = tmpfile();
    int fd = file ? fcntl(fileno(file), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (fd < 0)
        exit_with_error(EXIT_FAILURE, "cannot create a temporary file: %s", strerror(errno));
    fclose(file);
    fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

static _Noreturn void exec_child(char *const *argv, const char *library, const char *stats_file,
                                 int stderr_fd) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    int null_fd = open("/dev/null", O_RDWR);
    dup2(null_fd, STDIN_FILENO);
    dup2(null_fd, STDOUT_FILENO);
    dup2(stderr_fd, STDERR_FILENO);
    if (null_fd > STDERR_FILENO)
        close(null_fd);
    if (library)
        library_preload(library);
    if (stats_file)
        setenv("GORO_STATS", stats_file, true);
    execvp(argv[0], argv);
    print_warning("cannot run %s: %s", argv[0], strerror(errno));
    _exit(EXIT_CANNOT_EXECUTE);
}

// vfork would make the child's peak memory at least that of this process.
struct child child_start(char *const *argv, const char *library, const char *stats_file) {
    struct child child = {.stderr_fd = create_stderr_file()};
    child.start_time = read_kernel_clock(CLOCK_MONOTONIC);
    child.pid = fork();
    if (child.pid < 0)
        exit_with_error(EXIT_FAILURE, "cannot start %s: fork failed: %s", argv[0], strerror(errno));
    if (!child.pid)
        exec_child(argv, library, stats_file, child.stderr_fd);
    replace_running_pid(0, child.pid);
    return child;
}

bool child_wait(struct child *child, int64_t deadline) {
    while (!child->has_exited) {
        if (wait4(child->pid, &child->status, WNOHANG, &child->usage) == child->pid) {
            child->end_time = read_kernel_clock(CLOCK_MONOTONIC);
            child->has_exited = true;
            replace_running_pid(child->pid, 0);
            break;
        }
        int64_t remaining_ns = deadline - read_kernel_clock(CLOCK_MONOTONIC);
        if (remaining_ns <= 0)
            return false;
        const struct timespec timeout = time_to_spec(remaining_ns);
        int number = sigtimedwait(&awaited_signals, NULL, &timeout);
        if (number > 0 && number != SIGCHLD) {
            fatal_signal = number;
            exit(EXIT_FAILURE);
        }
    }
    return true;
}

void child_stop(struct child *child) {
    kill(-child->pid, SIGTERM);
    if (child_wait(child, read_kernel_clock(CLOCK_MONOTONIC) + STOP_TIMEOUT_NS))
        return;
    kill(-child->pid, SIGKILL);
    child_wait(child, NO_DEADLINE);
}

struct stderr_line child_find_stderr_line(const struct child *child, const char *marker) {
    struct stderr_line found = {""};
    FILE *file = check_allocation(fdopen(dup(child->stderr_fd), "r"));
    char *line = NULL;
    rewind(file);
    for (size_t size = 0; getline(&line, &size, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const char *match = strstr(line, marker);
        if (match && *line)
            snprintf(found.text, sizeof found.text, "%s", match + strlen(marker));
    }
    free(line);
    fclose(file);
    return found;
}

void child_close(struct child *child) {
    close(child->stderr_fd);
}

struct status_text format_wait_status(int status) {
    struct status_text result;
    if (WIFSIGNALED(status))
        snprintf(result.text, sizeof result.text, "signal %d (%s)", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else
        snprintf(result.text, sizeof result.text, "exit status %d", WEXITSTATUS(status));
    return result;
}

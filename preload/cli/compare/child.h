// The child processes of `goro compare`. Each has its own session, and /dev/null as its stdin and stdout.
//
// SIGINT, SIGTERM and SIGHUP are accepted only inside child_wait, which calls exit for them. At exit, every
// child that is still running gets SIGTERM.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

struct child {
    int pid;
    int stderr_fd;
    bool has_exited;
    int status; // as from wait4
    struct rusage usage;
    int64_t start_time, end_time; // monotonic
};

// Call once, before any other function here.
void children_init(void);

// `library` is NULL for native threads. `stats_file` is the value for GORO_STATS, or NULL to leave it.
struct child child_start(char *const *argv, const char *library, const char *stats_file);

// Returns false if the monotonic `deadline` passes before the child exits.
bool child_wait(struct child *child, int64_t deadline);

// Sends SIGTERM to the child's process group, and SIGKILL after a timeout, and waits for the child.
void child_stop(struct child *child);

// Copies the rest of the last line of the child's stderr that contains `marker`, or "" if there is none. An
// empty `marker` selects the last line that is not blank.
struct stderr_line {
    char text[256];
};
struct stderr_line child_find_stderr_line(const struct child *child, const char *marker);

// Releases the stderr of a child that has exited.
void child_close(struct child *child);

// "exit status 0", or "signal 11 (Segmentation fault)".
struct status_text {
    char text[80];
};
struct status_text format_wait_status(int status);

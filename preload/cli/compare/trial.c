#include "preload/cli/compare/trial.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "preload/cli/command.h"
#include "preload/cli/compare/progress.h"
#include "preload/inspect/state_reader.h"

#define READY_TIMEOUT_NS (30 * SECOND)
#define READY_POLL_INTERVAL_NS (50 * MILLISECOND)

const char *get_side_description(enum side side) {
    return side == SIDE_GORO ? "under goro" : "natively";
}

static _Noreturn void exit_with_child_error(const char *problem, enum side side, const struct child *child) {
    const struct stderr_line line = child_find_stderr_line(child, "");
    progress_clear();
    exit_with_error(EXIT_FAILURE, "with the server running %s, %s: %s%s%s", get_side_description(side),
                    problem, format_wait_status(child->status).text,
                    line.text[0] ? "; its stderr ends with: " : "", line.text);
}

static struct child run_shell_command(const char *command) {
    struct child child = child_start((char *const[]){"/bin/sh", "-c", (char *)command, NULL}, NULL, NULL);
    child_wait(&child, NO_DEADLINE);
    return child;
}

static void check_server_until(struct child *server, enum side side, int64_t deadline) {
    if (child_wait(server, deadline))
        exit_with_child_error("it ended before its load did, and must stay in the foreground", side, server);
}

static void wait_until_ready(const struct workload *workload, struct child *server, enum side side) {
    for (;;) {
        struct child probe = run_shell_command(workload->ready_command);
        if (probe.status && probe.end_time - server->start_time > READY_TIMEOUT_NS)
            exit_with_child_error("the command that tests for readiness failed for 30 s", side, &probe);
        child_close(&probe);
        if (!probe.status)
            return;
        check_server_until(server, side, probe.end_time + READY_POLL_INTERVAL_NS);
    }
}

// Returns the wall time of the load, and stops the server.
static int64_t run_load(const struct workload *workload, struct child *server, enum side side) {
    wait_until_ready(workload, server, side);
    struct child load = run_shell_command(workload->load_command);
    check_server_until(server, side, 0);
    if (load.status)
        exit_with_child_error("the load failed", side, &load);
    child_close(&load);
    child_stop(server);
    return load.end_time - load.start_time;
}

static double convert_to_nanoseconds(struct timeval time) {
    return (double)(time.tv_sec * SECOND + time.tv_usec * MICROSECOND);
}

struct trial trial_run(const struct workload *workload, enum side side, const char *stats_file) {
    struct child program =
        child_start(workload->argv, side == SIDE_GORO ? workload->library : NULL, stats_file);
    int64_t load_ns = workload->load_command ? run_load(workload, &program, side) : 0;
    child_wait(&program, NO_DEADLINE);
    const struct rusage *usage = &program.usage;
    const struct trial trial = {
        .measures =
            {
                [MEASURE_WALL_NS] =
                    (double)(workload->load_command ? load_ns : program.end_time - program.start_time),
                [MEASURE_CPU_NS] =
                    convert_to_nanoseconds(usage->ru_utime) + convert_to_nanoseconds(usage->ru_stime),
                [MEASURE_PEAK_BYTES] = (double)usage->ru_maxrss * 1024,
                [MEASURE_CONTEXT_SWITCHES] = (double)(usage->ru_nvcsw + usage->ru_nivcsw),
            },
        .status = program.status & ~WCOREFLAG,
        .last_stderr_line = child_find_stderr_line(&program, ""),
        .fallback_reason = child_find_stderr_line(&program, "]: " FALLBACK_MESSAGE_PREFIX),
    };
    child_close(&program);
    return trial;
}

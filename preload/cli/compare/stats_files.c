#include "preload/cli/compare/stats_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/cli/command.h"

static char directory_path[] = P_tmpdir "/goro-compare-XXXXXX";

static void visit_files(void (*visit)(int directory_fd, const char *name, void *argument), void *argument) {
    DIR *directory = opendir(directory_path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            visit(dirfd(directory), entry->d_name, argument);
    closedir(directory);
}

static void remove_file(int directory_fd, const char *name, void *unused) {
    (void)unused;
    unlinkat(directory_fd, name, 0);
}

static void remove_directory(void) {
    visit_files(remove_file, NULL);
    rmdir(directory_path);
}

const char *stats_files_prepare(void) {
    static char setting[sizeof directory_path + sizeof "/%p"];
    if (!mkdtemp(directory_path))
        exit_with_error(EXIT_FAILURE, "cannot create a directory in " P_tmpdir ": %s", strerror(errno));
    atexit(remove_directory);
    snprintf(setting, sizeof setting, "%s/%%p", directory_path);
    return setting;
}

static void add_lock_reasons(struct run_counters *counters, json_t *by_reason) {
    const char *reason;
    json_t *count;
    json_object_foreach(by_reason, reason, count) {
        if (json_integer_value(count) > counters->lock_reason_count) {
            counters->lock_reason_count = json_integer_value(count);
            snprintf(counters->lock_reason, sizeof counters->lock_reason, "%s", reason);
        }
    }
}

static void add_stats(struct run_counters *counters, json_t *stats) {
    const char *state, *kernel_mode_reason;
    json_int_t created, locked, started, switches, handoffs, traps;
    json_t *by_reason;
    if (json_unpack(stats, "{s:s, s:{s:I, s:I}, s:{s:o}, s:{s:s}, s:{s:I}, s:I, s:{s:I}, s:{s:I}}", "state",
                    &state, "goroutines", "created", &created, "locked", &locked, "locked", "by_reason",
                    &by_reason, "kernel_thread_mode", "reason", &kernel_mode_reason, "ms", "started",
                    &started, "switches", &switches, "handoffs", "count", &handoffs, "traps", "count",
                    &traps) ||
        !strcmp(state, "dormant"))
        return;
    counters->process_count++;
    counters->created_count += created;
    counters->kernel_thread_count += started;
    counters->switch_count += switches;
    counters->handoff_count += handoffs;
    counters->trap_count += traps;
    counters->locked_count += locked;
    add_lock_reasons(counters, by_reason);
    if (strcmp(kernel_mode_reason, "none") != 0)
        snprintf(counters->kernel_mode_reason, sizeof counters->kernel_mode_reason, "%s", kernel_mode_reason);
}

// Skips the incomplete file of a process that is still running.
static void add_file(int directory_fd, const char *name, void *counters) {
    int fd = openat(directory_fd, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    json_t *stats = json_loadfd(fd, 0, NULL);
    close(fd);
    add_stats(counters, stats);
    json_decref(stats);
}

struct run_counters stats_files_read(void) {
    struct run_counters counters = {0};
    visit_files(add_file, &counters);
    return counters;
}

// Checks the effective uid or gid of every task of this process. Under goro the process's own view of /proc
// lists its threads, not the kernel's tasks, so a child process without threads reads the real entries too.
#pragma once
#include "check.h"
#include <dirent.h>

struct id_request {
    char field[8]; // "Uid:" or "Gid:"
    int expected;
};

static int inspector_socket = -1;

// Also returns true if the task has exited.
static inline int has_effective_id(pid_t pid, const char *tid, const struct id_request *request) {
    char path[300], line[256];
    snprintf(path, sizeof path, "/proc/%d/task/%s/status", pid, tid);
    FILE *status = fopen(path, "r");
    if (!status) {
        CHECK(errno == ENOENT || errno == ESRCH, "cannot open %s (errno %d)", path, errno);
        return 1;
    }
    int effective_id = -1;
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, request->field, 4))
            REQUIRE(sscanf(line + 4, "%*d %d", &effective_id) == 1);
    int has_exited = ferror(status) && errno == ESRCH;
    fclose(status);
    return has_exited || effective_id == request->expected;
}

// libc does not change the ids of an exiting thread, so this waits for a mismatching task to exit.
static inline void check_task_ids(pid_t pid, const struct id_request *request) {
    char path[32];
    int task_count = 0;
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *dir = opendir(path);
    REQUIRE(dir);
    for (struct dirent *entry; (entry = readdir(dir));) {
        if (entry->d_name[0] == '.')
            continue;
        task_count++;
        WAIT_UNTIL(has_effective_id(pid, entry->d_name, request), "%s %s does not have effective %s %d",
                   pid == getpid() ? "thread" : "kernel task", entry->d_name, request->field,
                   request->expected);
    }
    closedir(dir);
    CHECK(task_count > 1, "%s lists %d tasks, expected at least 2", path, task_count);
}

// Forks the process that reads the kernel's entries. Must be called before the first thread is created.
static inline void start_id_inspector(void) {
    int fds[2];
    pid_t parent = getpid();
    open_unix_pair(fds);
    if (!fork_checked()) {
        close(fds[0]);
        for (struct id_request request; read(fds[1], &request, sizeof request) == sizeof request;) {
            check_task_ids(parent, &request);
            write_byte(fds[1], 0);
        }
        _exit(0);
    }
    close(fds[1]);
    inspector_socket = fds[0];
}

// field is "Uid:" or "Gid:".
static inline void expect_effective_id(const char *field, int expected) {
    struct id_request request = {.expected = expected};
    snprintf(request.field, sizeof request.field, "%s", field);
    REQUIRE(write(inspector_socket, &request, sizeof request) == sizeof request);
    char reply;
    CHECK(read(inspector_socket, &reply, 1) == 1, "the inspector process failed for %s %d", field, expected);
    check_task_ids(getpid(), &request);
}

// Reports the context switches per second of a process whose threads are all blocked. A child process reads
// the counters, so that reading them causes no wake-up.
#include "bench.h"

#include <dirent.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int empty_pipe[2];
static sem_t unposted_semaphore;

static void *wait_forever(void *index) {
    char byte;
    switch ((long)index % 4) {
    case 0:
        sem_wait(&unposted_semaphore);
        break;
    case 1:
        CHECK(read(empty_pipe[0], &byte, 1) < 0);
        break;
    case 2:
        poll(&(struct pollfd){.fd = empty_pipe[0], .events = POLLIN}, 1, -1);
        break;
    default:
        sleep_for(3600 * SECOND);
    }
    fail_check(__FILE__, __LINE__, "a blocked thread returned");
}

struct task_totals {
    long task_count, switch_count;
};

static struct task_totals read_task_totals(pid_t process) {
    struct task_totals task_totals = {0};
    char path[320];
    snprintf(path, sizeof path, "/proc/%d/task", process);
    DIR *tasks = opendir(path);
    CHECK(tasks);
    for (struct dirent *task; (task = readdir(tasks));) {
        if (task->d_name[0] == '.')
            continue;
        snprintf(path, sizeof path, "/proc/%d/task/%s/status", process, task->d_name);
        task_totals.task_count++;
        task_totals.switch_count += read_proc_field(path, "voluntary_ctxt_switches");
        task_totals.switch_count += read_proc_field(path, "nonvoluntary_ctxt_switches");
    }
    closedir(tasks);
    return task_totals;
}

static void report_wakeup_rate(pid_t process, long settle_ms, long duration_ms) {
    sleep_for(settle_ms * MS);
    struct task_totals before, after = read_task_totals(process);
    // The counters of an exited kernel thread are lost, so repeat until an interval has no exit.
    do {
        before = after;
        sleep_for(duration_ms * MS);
        after = read_task_totals(process);
    } while (after.task_count < before.task_count);
    report_metric("wakeups",
                  (double)labs(after.switch_count - before.switch_count) * 1000 / (double)duration_ms, "Hz");
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long thread_count = get_integer_option("threads", 16, 1),
         settle_ms = get_integer_option("settle_ms", 500, 0);
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    pid_t observer = fork();
    CHECK(observer >= 0);
    if (observer == 0) {
        report_wakeup_rate(getppid(), settle_ms, duration_ms);
        return 0;
    }
    CHECK(pipe(empty_pipe) == 0 && sem_init(&unposted_semaphore, 0, 0) == 0);
    start_background_threads(thread_count, wait_forever);
    wait_for_child(observer);
}

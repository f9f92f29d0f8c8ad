// Operations on child processes, and on the lifetime and kernel state of threads.
#include "operations.h"
#include "slots.h"
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static void log_child_status(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) != child) {
        REQUIRE(errno == EINTR);
        log_text(" EINTR");
    }
    log_text(" = %#x", status);
}

// The child changes the shared file, which the parent's process cannot observe through its own syscalls.
static _Noreturn void change_file_and_exit(const struct slot *slot, int method) {
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    const struct timeval timeout = {0, 1000};
    if (method == 0)
        ioctl(slot->fd, FIONBIO, &(int){get_random(2)});
    else if (method == 1)
        setsockopt(slot->fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    else
        send(slot->fd, "child", 5, MSG_DONTWAIT | MSG_NOSIGNAL);
    _exit(hash_bytes(&mask, sizeof(uint64_t)) % 64 + 2);
}

bool run_child(void) {
    struct slot *slot = choose_open_slot(ALL_KINDS);
    int method = get_random(4);
    if (!slot || (method < 2 && find_waiter(slot)))
        return false;
    log_slot("child", slot);
    log_text(" method %d", method);
    pid_t child;
    if (method == 3)
        REQUIRE(posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, (char *[]){NULL}) ==
                0);
    else if (!(child = fork_checked()))
        change_file_and_exit(slot, method);
    log_child_status(child);
    return true;
}

static void kill_child(void *child) {
    kill(*(pid_t *)child, SIGKILL);
    waitpid(*(pid_t *)child, NULL, 0);
}

bool wait_for_paused_child(void) {
    if (!can_block())
        return false;
    log_text(" waitpid");
    int pipe_fds[2];
    REQUIRE(pipe(pipe_fds) == 0);
    pid_t child = fork_checked();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        // The pipe is closed last, so that its end of file shows that the child holds no other file.
        dup2(pipe_fds[1], STDIN_FILENO);
        close_range(STDIN_FILENO + 1, ~0U, 0);
        close(STDIN_FILENO);
        for (;;)
            pause();
    }
    close(pipe_fds[1]);
    REQUIRE(read(pipe_fds[0], self->buffer, 1) == 0);
    close(pipe_fds[0]);
    self->awaited_child = child;
    pthread_cleanup_push(kill_child, &child);
    self->must_finish = false;
    log_child_status(child);
    pthread_cleanup_pop(false);
    return true;
}

bool kill_paused_child(void) {
    struct worker *parent = choose_other_worker();
    if (!parent->awaited_child)
        return false;
    log_text(" kill_child of %d", (int)(parent - workers));
    parent->must_finish = true;
    log_result(kill(parent->awaited_child, SIGTERM));
    return true;
}

// A raw futex wait is not a cancellation point, and a worker in one waits for nothing that is recorded here.
bool replace_worker(void) {
    struct worker *worker = choose_other_worker();
    bool is_cancellable = worker->waited_channels || worker->awaited_signals || worker->awaited_child;
    if (worker->is_busy && !is_cancellable)
        return false;
    log_text(" replace %d", (int)(worker - workers));
    worker->must_exit = true;
    REQUIRE(worker->is_busy ? pthread_cancel(worker->thread) == 0 : sem_post(&worker->start_request) == 0);
    workers_replace(worker);
    return true;
}

static int set_affinity(pid_t tid, const cpu_set_t *set) {
    return sched_setaffinity(tid, sizeof *set, set);
}

// Gives a thread, which may be blocked, state that goro keeps by moving it to another kernel thread.
bool change_thread_state(void) {
    static cpu_set_t initial_cpus;
    cpu_set_t cpus;
    if (!CPU_COUNT(&initial_cpus))
        REQUIRE(sched_getaffinity(0, sizeof initial_cpus, &initial_cpus) == 0);
    struct worker *worker = &workers[get_random(WORKER_COUNT)];
    bool changes_policy = get_random(2), is_default = get_random(2);
    log_text(" thread_state %d policy %d default %d", (int)(worker - workers), changes_policy, is_default);
    cpus = initial_cpus;
    for (int cpu = 0; !is_default && CPU_COUNT(&cpus) > 1; cpu++)
        CPU_CLR(cpu, &cpus);
    while (changes_policy ? sched_setscheduler(worker->tid, is_default ? SCHED_OTHER : SCHED_BATCH,
                                               &(struct sched_param){0})
                          : set_affinity(worker->tid, &cpus))
        REQUIRE(is_injected_shortage(errno));
    for (int i = 0; i < WORKER_COUNT; i++) {
        REQUIRE(sched_getaffinity(workers[i].tid, sizeof cpus, &cpus) == 0);
        log_text(" %d/%d", sched_getscheduler(workers[i].tid), CPU_COUNT(&cpus));
    }
    return true;
}

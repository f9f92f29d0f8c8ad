#include "preload/cli/ptrace_stop.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "preload/cli/arch/registers.h"
#include "preload/cli/remote_memory.h"
#include "preload/cli/target.h"

#define MIN_POLL_INTERVAL_NS (20 * MICROSECOND)
#define MAX_POLL_INTERVAL_NS SECOND

struct request {
    const struct m *m;
    int tid;
    const bool *interrupted_flag;
    stopped_m_callback *callback;
    void *argument;
    int error;
};

// Also true if the M has exited. Bypasses the cache.
static bool is_in_kernel(const struct m *address) {
    const struct state_reader reader = {remote_read_uncached, target.reader.descriptor};
    struct m_snapshot m;
    return !state_read_m(&reader, address, &m) || m.is_in_syscall || m.is_dead;
}

// With WNOWAIT, a signal that the M was about to receive stays in the kernel, so it is not lost if the CLI is
// killed.
static int wait_for_stop(int tid, siginfo_t *stop) {
    for (int64_t interval_ns = MIN_POLL_INTERVAL_NS; interval_ns < MAX_POLL_INTERVAL_NS;
         interval_ns += interval_ns / 2) {
        stop->si_pid = 0;
        if (waitid(P_PID, (id_t)tid, stop, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL))
            return errno;
        if (stop->si_pid)
            return stop->si_code == CLD_TRAPPED ? 0 : ESRCH;
        nanosleep(&(struct timespec){.tv_nsec = interval_ns}, NULL);
    }
    return ETIMEDOUT;
}

static int inspect_stopped_m(const struct request *request) {
    // The M entered a syscall just before the stop, which may have interrupted it. Setting the flag makes
    // goro restart that syscall, as it does after an IPI.
    if (is_in_kernel(request->m)) {
        const bool was_interrupted = true;
        remote_write(request->interrupted_flag, &was_interrupted, sizeof was_interrupted);
        return EAGAIN;
    }
    struct frame registers;
    int error = registers_read_tracee(request->tid, &registers);
    if (error)
        return error;
    remote_invalidate_cache();
    request->callback(&registers, request->argument);
    return 0;
}

static int trace_m(const struct request *request) {
    if (ptrace(PTRACE_SEIZE, request->tid, NULL, NULL))
        return errno;
    if (is_in_kernel(request->m))
        return EAGAIN;
    if (ptrace(PTRACE_INTERRUPT, request->tid, NULL, NULL))
        return errno;
    siginfo_t stop;
    int error = wait_for_stop(request->tid, &stop);
    if (error)
        return error;
    error = inspect_stopped_m(request);
    long signal = stop.si_status >> 8 ? 0 : stop.si_status;
    ptrace(PTRACE_DETACH, request->tid, NULL, signal);
    return error;
}

static void *run_tracer(void *argument) {
    struct request *request = argument;
    request->error = trace_m(request);
    return NULL;
}

// The tracer is a separate thread, because its exit is the only way to detach from an M that has not stopped.
int ptrace_inspect_m(const struct m *m, stopped_m_callback *callback, void *argument) {
    struct m_snapshot snapshot;
    state_read_m(&target.reader, m, &snapshot);
    struct request request = {m, target_get_outer_tid(snapshot.tid), snapshot.interrupted_flag, callback,
                              argument};
    if (!request.tid)
        return EAGAIN;
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run_tracer, &request);
    if (error)
        return error;
    pthread_join(thread, NULL);
    return request.error == ESRCH ? EAGAIN : request.error;
}

#include "preload/cli/record/session.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "preload/cli/command.h"
#include "preload/cli/remote_memory.h"
#include "preload/cli/target.h"

#define FIRST_RETRY_NS (100 * MICROSECOND)
#define RESPONSE_TIMEOUT_NS (4 * SECOND)

static struct {
    struct recorder_control *address; // in the target
    struct recorder_control control;  // the latest copy
    uint32_t request_count;
    int sysmon_tid; // in the CLI's pid namespace
    int64_t deadline;
} session;

static volatile sig_atomic_t received_signal;

static void record_signal(int signal) {
    received_signal = signal;
}

static void sleep_for(int64_t duration_ns) {
    const struct timespec duration = time_to_spec(duration_ns);
    nanosleep(&duration, NULL);
}

bool session_is_target_running(void) {
    return !tgkill(target.pid, session.sysmon_tid, 0);
}

bool session_was_terminated(void) {
    return received_signal && received_signal != SIGINT;
}

// Returns false after a timeout, or if the process has ended. sysmon misses a signal that arrives just before
// it sleeps, so the signal is repeated.
static bool wake_sysmon_until(bool (*is_done)(void)) {
    for (int64_t interval_ns = FIRST_RETRY_NS; interval_ns < RESPONSE_TIMEOUT_NS / 3;
         interval_ns += interval_ns / 2) {
        if (!remote_read_uncached(&session.control, session.address, sizeof session.control))
            return false;
        if (is_done())
            return true;
        if (session.sysmon_tid && tgkill(target.pid, session.sysmon_tid, IPI_SIGNAL) && errno != EAGAIN)
            return false;
        sleep_for(interval_ns);
    }
    return false;
}

static _Noreturn void exit_without_response(void) {
    exit_with_error(EXIT_FAILURE,
                    target_is_alive() ? "process %d does not respond; it may be stopped"
                                      : "process %d ended before the recording began",
                    target.pid);
}

static void check_response(bool has_responded) {
    const char *cause = strerror(session.control.error);
    if (!has_responded)
        exit_without_response();
    switch (session.control.failure) {
    case RECORDER_SUCCEEDED:
        return;
    case RECORDER_FORBIDDEN_BY_SECCOMP:
        exit_with_error(EXIT_FAILURE, "process %d has a seccomp filter that forbids recording", target.pid);
    case RECORDER_NO_FILE:
        exit_with_error(EXIT_FAILURE, "memfd_create failed in process %d: %s", target.pid, cause);
    case RECORDER_NO_MAPPING:
        exit_with_error(EXIT_FAILURE, "process %d cannot map a buffer of %zu MiB: %s", target.pid,
                        sizeof(struct recording) >> 20, cause);
    case RECORDER_ALREADY_TRACING:
        exit_with_error(EXIT_FAILURE, "process %d is already writing a trace for GORO_TRACE", target.pid);
    }
}

static bool is_activated(void) {
    bool is_running;
    remote_read_uncached(&is_running, target.reader.descriptor->is_running, sizeof is_running);
    return is_running && session.control.sysmon_tid;
}

static bool is_file_request_served(void) {
    return !session.control.is_file_requested;
}

static bool is_request_served(void) {
    return session.control.served_count == session.request_count;
}

static void find_sysmon(void) {
    session.address = target.reader.descriptor->recorder_control;
    if (target_get_kernel_thread_count(target.pid) == 1)
        exit_with_error(EXIT_FAILURE, "process %d has created no thread, so goro is dormant in it",
                        target.pid);
    if (!wake_sysmon_until(is_activated) ||
        !(session.sysmon_tid = target_get_outer_tid(session.control.sysmon_tid)))
        exit_without_response();
}

// The descriptor stays open, and so holds the lock, until the CLI exits.
static struct recording *map_recording(void) {
    const bool is_requested = true;
    check_response(remote_write(&session.address->is_file_requested, &is_requested, sizeof is_requested) &&
                   wake_sysmon_until(is_file_request_served));
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/fd/%d", target.pid, session.sysmon_tid,
             session.control.fd_plus_one - 1);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        exit_with_error(EXIT_FAILURE, "cannot open the recording buffer %s: %s", path, strerror(errno));
    if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}))
        exit_with_error(EXIT_FAILURE, "another goro command is already recording process %d", target.pid);
    void *recording = ftruncate(fd, (off_t)align_up(sizeof(struct recording), PAGE_BYTES))
                          ? MAP_FAILED
                          : mmap(NULL, sizeof(struct recording), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (recording == MAP_FAILED)
        exit_with_error(EXIT_FAILURE, "cannot map the recording buffer %s: %s", path, strerror(errno));
    return recording;
}

static bool send_request(const struct recording_request *request) {
    remote_read_uncached(&session.request_count, &session.address->request_count,
                         sizeof session.request_count);
    session.request_count++;
    return remote_write(&session.address->request, request, sizeof *request) &&
           remote_write(&session.address->request_count, &session.request_count,
                        sizeof session.request_count) &&
           wake_sysmon_until(is_request_served);
}

struct recording *session_start(const struct recording_request *request, int64_t duration_ns) {
    signal(SIGXFSZ, SIG_IGN); // the write then fails with EFBIG, which is reported
    find_sysmon();
    struct recording *recording = map_recording();
    // A second signal ends the command.
    const struct sigaction action = {.sa_handler = record_signal, .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    check_response(send_request(request));
    session.deadline = time_add(read_kernel_clock(CLOCK_MONOTONIC), duration_ns);
    return recording;
}

bool session_wait(int64_t interval_ns) {
    int64_t remaining_ns = session.deadline - read_kernel_clock(CLOCK_MONOTONIC);
    if (remaining_ns > 0 && !received_signal)
        sleep_for(MIN(interval_ns, remaining_ns));
    return remaining_ns > interval_ns && !received_signal && session_is_target_running();
}

// After an exec, the address of the control block would be in another program's memory.
void session_stop(void) {
    if (session_is_target_running() && target_is_alive())
        send_request(&(struct recording_request){RECORDING_NONE});
}

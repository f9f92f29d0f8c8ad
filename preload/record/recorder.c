#include "preload/record/recorder.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "preload/record/accounts.h"
#include "preload/record/profiler.h"
#include "preload/record/tracer.h"
#include "syscall_shims/core/hooks.h"
#include "syscall_shims/seccomp/filter_state.h"

#define LOCK_POLL_INTERVAL_NS (100 * MILLISECOND)

static PER_PROCESS_WRITTEN struct {
    struct recording *recording; // never unmapped, since an M may be about to write to it
    enum recording_kind kind;
    bool has_pages; // the file must be cleared once the CLI has gone
    int64_t lock_poll_time;
} recorder;

static bool is_allowed_by_seccomp(enum recording_kind kind) {
    static const long syscalls[] = {__NR_memfd_create,  __NR_fallocate,   __NR_fcntl,
                                    __NR_mremap,        __NR_munlock,     __NR_timer_create,
                                    __NR_timer_settime, __NR_timer_delete};
    for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++)
        if (!seccomp_allows_on_every_m(syscalls[i]))
            return false;
    return kind != RECORDING_MUTEX || seccomp_allows_on_every_m(__NR_process_vm_readv);
}

static enum recorder_failure create_file(void) {
    if (recorder_control.fd_plus_one)
        return RECORDER_SUCCEEDED;
    if (!is_allowed_by_seccomp(RECORDING_NONE))
        return RECORDER_FORBIDDEN_BY_SECCOMP;
    long fd = SYS(memfd_create, "recording", MFD_CLOEXEC);
    recorder_control.error = (int)-MIN(fd, 0);
    recorder_control.fd_plus_one = (int)MAX(fd + 1, 0);
    return fd < 0 ? RECORDER_NO_FILE : RECORDER_SUCCEEDED;
}

// The mapping grows from one unlocked page, so that mlockall(MCL_FUTURE) does not populate it.
static long map_file(void) {
    long page =
        SYS(mmap, NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, recorder_control.fd_plus_one - 1, 0);
    if (sys_failed(page))
        return page;
    SYS(munlock, page, PAGE_BYTES);
    SYS(madvise, page, PAGE_BYTES, MADV_DONTFORK);
    SYS(madvise, page, PAGE_BYTES, MADV_DONTDUMP);
    long start = SYS(mremap, page, PAGE_BYTES, sizeof *recorder.recording, MREMAP_MAYMOVE);
    if (sys_failed(start)) {
        SYS(munmap, page, PAGE_BYTES);
        return start;
    }
    recorder.recording = (struct recording *)start;
    pages_track(recorder.recording, sizeof *recorder.recording);
    return 0;
}

static void clear_file(void) {
    active_profile = NULL;
    SYS(fallocate, recorder_control.fd_plus_one - 1, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
        align_up(sizeof *recorder.recording, PAGE_BYTES));
    recorder.has_pages = false;
}

static bool is_file_locked(void) {
    struct flock lock = {.l_type = F_WRLCK};
    return !SYS(fcntl, recorder_control.fd_plus_one - 1, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

static void stop_recording(void) {
    if (recorder.kind == RECORDING_NONE)
        return;
    recorder.recording->end_time = clock_now();
    if (recorder.kind == RECORDING_TRACE)
        trace_stop();
    else
        profiler_stop();
    recorder.kind = RECORDING_NONE;
}

static enum recorder_failure start_recording(const struct recording_request *request) {
    if (!is_allowed_by_seccomp(request->kind))
        return RECORDER_FORBIDDEN_BY_SECCOMP;
    if (request->kind == RECORDING_TRACE && trace_log.is_on)
        return RECORDER_ALREADY_TRACING;
    recorder_control.error = recorder.recording ? 0 : (int)-map_file();
    struct recording *recording = recorder.recording;
    if (!recording)
        return RECORDER_NO_MAPPING;
    clear_file();
    recording->end_time = recording->start_time = clock_now();
    recorder.kind = request->kind;
    recorder.has_pages = true;
    if (request->kind == RECORDING_TRACE)
        tracer_start(recording->trace, (size_t)request->trace_megabytes << 20, request->is_ring);
    else
        profiler_start(&recording->profile, request);
    return RECORDER_SUCCEEDED;
}

static void serve_requests(void) {
    struct recorder_control *control = &recorder_control;
    if (control->is_file_requested) {
        control->failure = create_file();
        control->is_file_requested = false;
    }
    uint32_t request_count = control->request_count;
    if (request_count == control->served_count)
        return;
    const struct recording_request request = control->request;
    stop_recording();
    // A request of zeroes only stops the recording.
    bool is_valid = request.kind == RECORDING_TRACE ? request.trace_megabytes : request.frequency;
    control->failure = is_valid ? start_recording(&request) : RECORDER_SUCCEEDED;
    control->served_count = request_count;
}

// The program may install a seccomp filter during a recording. Where that forbids the recorder's syscalls,
// the recording is abandoned. Its timers remain, and their signals are ignored.
static void enforce_new_filters(void) {
    if (is_allowed_by_seccomp(recorder.kind))
        return;
    if (recorder.kind == RECORDING_TRACE)
        trace_stop();
    active_profile = NULL;
    recorder.kind = RECORDING_NONE;
    recorder.has_pages = false;
}

int64_t recorder_serve(struct m *sysmon) {
    if (!recorder_control.sysmon_tid)
        recorder_control.sysmon_tid = m_get_tid(sysmon);
    if (recorder.has_pages)
        enforce_new_filters();
    if (shims_are_running)
        serve_requests();
    if (!recorder.has_pages)
        return NO_DEADLINE;
    int64_t now = clock_now();
    if (now + MICROSECOND >= recorder.lock_poll_time) {
        recorder.lock_poll_time = now + LOCK_POLL_INTERVAL_NS;
        if (!is_file_locked()) {
            stop_recording();
            clear_file();
            return NO_DEADLINE;
        }
    }
    if (recorder.kind == RECORDING_NONE)
        return recorder.lock_poll_time;
    store_relaxed(&recorder.recording->end_time, now);
    int64_t sample_time = active_profile ? profiler_run() : NO_DEADLINE;
    return MIN(sample_time, recorder.lock_poll_time);
}

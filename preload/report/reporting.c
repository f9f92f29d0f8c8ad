#include "preload/report/reporting.h"

#include <errno.h>
#include <sys/resource.h>

#include "preload/report/trace_report.h"
#include "preload/report/writer_thread.h"
#include "runtime/runtime.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/signals/actions.h"

// The working directory at load time. The program may change it before it creates a thread.
static char *initial_directory;

// A fork child inherits these.
static STARTUP_DATA int stderr_stats_pid; // the process that has GORO_STATS=- and is still dormant, or 0
static int file_owner_pid;
static bool has_logged_error[REPORT_KIND_COUNT];

static PER_PROCESS struct report_set *active_reports;

static const char *get_initial_directory(void) {
    if (!initial_directory) {
        initial_directory = pages_map_persistent(PATH_MAX);
        if (initial_directory &&
            (SYS(getcwd, initial_directory, PATH_MAX) < 0 || initial_directory[0] != '/'))
            initial_directory[0] = '\0';
    }
    return initial_directory ? initial_directory : "";
}

static void disable_failed_reports(struct report_set *reports) {
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        if (!reports->errors[kind])
            continue;
        if (!has_logged_error[kind])
            report_set_log_error(reports, kind);
        has_logged_error[kind] = true;
        report_set_disable(reports, kind);
    }
}

static void write_dormant_report(struct report_set *reports, enum report_kind kind) {
    struct report_file *file = &reports->files[kind];
    if (!file->path[0] || file->is_stream || reports->errors[kind] || report_file_has_pid(file, reports->pid))
        return;
    // A write beyond RLIMIT_FSIZE would kill the program with SIGXFSZ.
    struct rlimit size_limit = {0};
    SYS(getrlimit, RLIMIT_FSIZE, &size_limit);
    long error = size_limit.rlim_cur < PAGE_BYTES ? -EFBIG : report_file_open(file);
    if (error) {
        reports->errors[kind] = error == -EWOULDBLOCK ? 0 : error;
        return;
    }
    report_set_write_initial(reports, kind);
    report_file_close(file);
}

void reporting_on_load(const struct settings *settings, bool (*is_inherited)(void)) {
    get_initial_directory();
    if (is_inherited())
        return;
    struct report_set *reports = report_set_create(settings, get_initial_directory());
    if (!reports)
        return;
    stderr_stats_pid = settings->stats_to_stderr ? reports->pid : 0;
    write_dormant_report(reports, REPORT_STATS);
    write_dormant_report(reports, REPORT_TRACE);
    disable_failed_reports(reports);
    report_set_free(reports);
}

void reporting_on_unload(void) {
    if (stderr_stats_pid && stderr_stats_pid == SYS(getpid))
        log_message("no stats, since the process ran no goroutines");
}

static void start_tracing(struct report_set *reports, const struct settings *settings) {
    if (reports->files[REPORT_TRACE].fd < 0 || reports->errors[REPORT_TRACE])
        return;
    if (!trace_report_start((size_t)settings->trace_megabytes << 20))
        reports->errors[REPORT_TRACE] = -ENOMEM;
}

static void log_seccomp_error(void) {
    if (seccomp_allows_stderr_write())
        log_message("cannot write stats or a trace: the program's seccomp filter forbids it");
}

void reporting_start(const struct settings *settings) {
    stderr_stats_pid = 0;
    if (!settings_has_report(settings) && !settings->schedtrace_ms)
        return;
    if (!writer_is_allowed_to_start()) {
        log_seccomp_error();
        return;
    }
    struct report_set *reports = report_set_create(settings, get_initial_directory());
    // This runs on the program's stack, so a signal could preempt the G while it holds the runtime's locks.
    uint64_t mask = signal_set_kernel_mask(SIG_SETMASK, UINT64_MAX);
    const struct writer_config config = {reports, settings->schedtrace_ms * MILLISECOND,
                                         file_owner_pid && file_owner_pid != process_id,
                                         settings->metrics_interval_ms * MILLISECOND};
    bool has_started = reports && writer_start(thread_get_m(threads.main), config);
    signal_set_kernel_mask(SIG_SETMASK, mask);
    if (has_started) {
        file_owner_pid = file_owner_pid ? file_owner_pid : process_id;
        start_tracing(reports, settings);
        disable_failed_reports(reports);
        active_reports = reports;
    } else {
        log_message("cannot write stats or a trace: %s failed",
                    reports ? "starting the writer thread" : "mmap of the report buffers");
    }
}

bool reporting_is_enabled(void) {
    return active_reports;
}

void reporting_finish(void) {
    struct report_set *reports = active_reports;
    if (!reports)
        return;
    if (!writer_is_allowed_to_write()) {
        log_seccomp_error();
        return;
    }
    writer_write_final_reports();
    disable_failed_reports(reports);
    if (reports->dropped_count) {
        log_message("the trace buffer was full and dropped its last %lu events; increase GORO_TRACE_MB",
                    reports->dropped_count);
    }
}

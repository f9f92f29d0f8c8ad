#include "preload/report/writer_thread.h"

#include <linux/close_range.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "runtime/runtime.h"
#include "syscall_shims/seccomp/filter_state.h"

#define WRITE_TIMEOUT_NS (5 * SECOND)

static PER_PROCESS struct {
    struct writer_config config;
    struct m *m;
    int64_t next_schedtrace_time; // accessed only by the writer, once it has started
    int64_t next_metrics_time;    // likewise
    struct lock call_lock;        // serializes the users of `call`
    struct remote_call call;      // not on a stack, because it stays pending after a timeout
} writer;

bool writer_is_allowed_to_write(void) {
    return seccomp_allows_on_every_m(__NR_write) && seccomp_allows_on_every_m(__NR_ftruncate) &&
           seccomp_allows_on_every_m(__NR_nanosleep);
}

bool writer_is_allowed_to_start(void) {
    return writer_is_allowed_to_write() && seccomp_allows_on_every_m(__NR_getcwd) &&
           seccomp_allows_on_every_m(__NR_newfstatat) && seccomp_allows_on_every_m(__NR_openat) &&
           seccomp_allows_on_every_m(__NR_flock);
}

// Keeps stderr only if `keeps_stderr`, since an open copy of a pipe would delay its reader's end of file.
static long unshare_descriptor_table(bool keeps_stderr) {
    long error = SYS(close_range, keeps_stderr ? STDERR_FILENO + 1 : 0, UINT32_MAX, CLOSE_RANGE_UNSHARE);
    if (error)
        return error;
    SYS(close_range, STDIN_FILENO, STDOUT_FILENO, 0);
    return 0;
}

static void schedule_metrics(int64_t extra_delay_ns) {
    const struct report_file *file = &writer.config.reports->files[REPORT_METRICS];
    if (file->fd >= 0 && !file->is_stream)
        writer.next_metrics_time =
            read_kernel_clock(CLOCK_MONOTONIC) + writer.config.metrics_interval_ns + extra_delay_ns;
}

static void open_report_files(struct m *self, void *argument) {
    (void)self;
    struct report_set *reports = argument;
    long error = unshare_descriptor_table(reports->stats_as_text || writer.config.schedtrace_interval_ns);
    for (enum report_kind kind = 0; kind < REPORT_KIND_COUNT; kind++) {
        struct report_file *file = &reports->files[kind];
        if (!file->path[0] || reports->errors[kind])
            continue;
        reports->errors[kind] =
            error ? error : report_file_claim(file, reports->pid, writer.config.is_fork_child);
        if (!reports->errors[kind] && !file->is_stream)
            report_set_write_initial(reports, kind);
    }
    if (writer.config.schedtrace_interval_ns)
        writer.next_schedtrace_time = 0;
    schedule_metrics(0);
}

static void write_final_reports(struct m *self, void *reports) {
    (void)self;
    report_set_write_final(reports);
    schedule_metrics(SECOND); // the process continues only if an exec fails
}

static void run_writer(struct m *self) {
    SYS(prctl, PR_SET_NAME, "goro-report");
    for (;;) {
        remote_call_serve(self, MIN(writer.next_schedtrace_time, writer.next_metrics_time));
        int64_t now = read_kernel_clock(CLOCK_MONOTONIC);
        if (now >= writer.next_metrics_time) {
            writer.next_metrics_time = NO_DEADLINE;
            report_set_update_metrics(writer.config.reports);
            schedule_metrics(0);
        }
        if (now < writer.next_schedtrace_time)
            continue;
        writer.next_schedtrace_time = now + writer.config.schedtrace_interval_ns;
        if (seccomp_allows_on_every_m(__NR_write))
            report_set_write_schedtrace(writer.config.reports);
    }
}

static void submit_call(remote_function *function) {
    writer.call.function = function;
    writer.call.argument = writer.config.reports;
    remote_call_submit(writer.m, REMOTE_CALL_IN_LOOP, &writer.call);
}

// Returns false if the writer wrote nothing for WRITE_TIMEOUT_NS, in which case the call is still pending.
static bool wait_for_call(void) {
    const struct output *out = &writer.config.reports->out;
    for (;;) {
        uint64_t written_bytes = out->written_bytes;
        if (remote_call_wait(&writer.call, read_kernel_clock(CLOCK_MONOTONIC) + WRITE_TIMEOUT_NS))
            return true;
        if (out->written_bytes == written_bytes)
            return false;
    }
}

bool writer_start(struct m *self, struct writer_config config) {
    writer.config = config;
    writer.next_schedtrace_time = writer.next_metrics_time = NO_DEADLINE;
    writer.m = m_start_service(self, run_writer);
    if (!writer.m)
        return false;
    submit_call(open_report_files);
    return remote_call_wait(&writer.call, NO_DEADLINE);
}

void writer_write_final_reports(void) {
    lock_acquire(&writer.call_lock, RANK_REPORT_WRITER);
    if (wait_for_call()) { // the previous call may have timed out
        submit_call(write_final_reports);
        wait_for_call();
    }
    lock_release(&writer.call_lock);
}

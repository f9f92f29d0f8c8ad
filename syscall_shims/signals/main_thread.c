#include "syscall_shims/signals/main_thread.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <string.h>

#include "syscall_shims/core/sysmon_call.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/route.h"

// Limits the rate of reads of the status file, which take microseconds, because each IPI also causes a poll.
#define CHECK_INTERVAL (4 * MILLISECOND)

// These are pending on the first M only briefly, and belong to the G that it is running.
#define TRANSIENT_SIGNALS (INTERCEPTED_SIGNALS | SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ))

enum request_state { REQUEST_NONE, REQUEST_SUBMITTED, REQUEST_COMPLETED };

static PER_PROCESS struct {
    int64_t next_check;
    _Atomic uint32_t state;
    uint64_t requested_signals;
    bool has_signal;
    siginfo_t info;
    struct remote_call call;
} request;

// An open file would make an unmount of /proc fail, so sysmon normally opens it for each read.
static PER_PROCESS struct {
    _Atomic bool is_kept_open;
    long kept_fd; // in sysmon's descriptor table
    _Atomic uint32_t pause_count;
    _Atomic bool is_reading;
} status_file;

// The file describes the first M, whichever thread reads it.
static long open_status(void) {
    return SYS(openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
}

// Reads in chunks, because the list of groups that precedes the field can be hundreds of kilobytes long.
static uint64_t read_pending_set(long status_fd) {
    static const char field[] = "\nSigPnd:\t";
    enum { LINE_BYTES = sizeof field + SIGNAL_COUNT / 4 };
    char text[LINE_BYTES + PAGE_BYTES + 1];
    size_t kept = 0; // bytes from the end of the previous chunk
    for (long offset = 0, size; (size = SYS(pread64, status_fd, text + kept, PAGE_BYTES, offset)) > 0;
         offset += size) {
        size_t length = kept + (size_t)size;
        text[length] = '\0';
        for (const char *line = string_find_byte(text, '\n'); *line;
             line = string_find_byte(line + 1, '\n')) {
            const char *value = string_skip_prefix(line, field);
            uint64_t pending;
            if (value && *string_find_byte(value, '\n') && string_parse_number(value, 16, &pending))
                return pending;
        }
        kept = MIN(length, LINE_BYTES);
        memmove(text, text + length - kept, kept);
    }
    return 0;
}

// If a signal is pending for both the thread and the process, the kernel dequeues the thread's first.
void main_thread_import_signals(struct thread *main) {
    uint64_t pending = 0;
    SYS(rt_sigpending, &pending, sizeof pending);
    if (!pending)
        return;
    long fd = open_status();
    siginfo_t info;
    while ((pending = read_pending_set(fd)) && signal_dequeue_from_kernel(pending, &info))
        signal_post_to_main(thread_get_m(main), &info);
    SYS(close, fd);
}

// A file in a detached copy of the mount does not keep the original busy. Making one needs the privilege that
// changing the mounts needs.
static long open_detached_status(void) {
    long tree_fd = seccomp_allows_optional_syscalls()
                       ? SYS(open_tree, AT_FDCWD, "/proc/self", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC)
                       : -EPERM;
    if (tree_fd < 0)
        return tree_fd;
    long fd = SYS(openat, tree_fd, "status", O_RDONLY | O_CLOEXEC);
    SYS(close, tree_fd);
    return fd;
}

static void keep_status_open_on_sysmon(struct m *sysmon, void *may_keep_mount_busy) {
    (void)sysmon;
    if (status_file.is_kept_open)
        return;
    long fd = open_detached_status();
    status_file.kept_fd = fd < 0 && *(const bool *)may_keep_mount_busy ? open_status() : fd;
    status_file.is_kept_open = status_file.kept_fd >= 0;
}

void main_thread_keep_status_open(bool may_keep_mount_busy) {
    sysmon_call(keep_status_open_on_sysmon, &may_keep_mount_busy);
}

void main_thread_pause_polling(void) {
    status_file.pause_count++;
    for (unsigned round_count = 0; status_file.is_reading;)
        backoff(&round_count);
}

void main_thread_resume_polling(void) {
    status_file.pause_count--;
}

// Returns false if polling is paused.
static bool poll_pending_set(uint64_t *pending) {
    status_file.is_reading = true;
    bool is_paused = status_file.pause_count;
    if (!is_paused) {
        bool is_kept_open = status_file.is_kept_open;
        long fd = is_kept_open ? status_file.kept_fd : open_status();
        *pending = read_pending_set(fd);
        if (!is_kept_open)
            SYS(close, fd);
    }
    status_file.is_reading = false;
    return !is_paused;
}

static void dequeue_on_first_m(struct m *m, void *argument) {
    (void)argument;
    request.has_signal = !m_get_shim_state(m)->has_exported_signals &&
                         signal_dequeue_from_kernel(request.requested_signals, &request.info);
    request.state = REQUEST_COMPLETED;
    sysmon_report_signal();
}

int64_t main_thread_poll_signals(struct m *sysmon) {
    if (request.state == REQUEST_SUBMITTED) // its completion causes another poll
        return NO_DEADLINE;
    if (request.state == REQUEST_COMPLETED)
        remote_call_wait(&request.call, NO_DEADLINE);
    bool has_signal = request.state == REQUEST_COMPLETED && request.has_signal;
    if (has_signal)
        signal_post_to_main(sysmon, &request.info);
    request.state = REQUEST_NONE;
    int64_t now = clock_now();
    if (!has_signal && now < request.next_check)
        return request.next_check;
    request.next_check = now + CHECK_INTERVAL;
    uint64_t pending;
    if (!poll_pending_set(&pending))
        return request.next_check;
    request.requested_signals = pending & ~TRANSIENT_SIGNALS;
    struct m *m = m_get_first();
    if (!request.requested_signals || m_get_role(m) == M_DEAD)
        return NO_DEADLINE;
    if (m_get_shim_state(m)->has_exported_signals)
        return request.next_check;
    request.state = REQUEST_SUBMITTED;
    request.call.function = dequeue_on_first_m;
    remote_call_submit(m, REMOTE_CALL_IN_HANDLER, &request.call);
    return NO_DEADLINE;
}

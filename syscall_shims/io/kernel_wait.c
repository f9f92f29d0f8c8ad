#include "syscall_shims/io/kernel_wait.h"

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/fd/classify.h"
#include "syscall_shims/fd/fd_query.h"
#include "syscall_shims/forward/call_alarm.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/signalfd.h"
#include "syscall_shims/io/fd_call.h"
#include "syscall_shims/io/terminal.h"
#include "syscall_shims/io/timeout_probe.h"
#include "syscall_shims/signals/pending.h"

// Returns false if the attempt must be repeated.
static bool forward_attempt(struct thread *t, const struct kernel_wait *wait, long number, const long arg[6],
                            long *result) {
    enum fd_kind kind = wait->entry->kind;
    enum call_flags flags = t->wait.io.bytes_done ? wait->flags | CALL_IN_PROGRESS : wait->flags;
    if (kind == FD_KIND_TERMINAL)
        return terminal_forward_once(t, number, arg, result);
    // A SIGPIPE that a write raises would merge with an exported one.
    if ((kind != FD_KIND_SIGNALFD && kind != FD_KIND_OTHER) || wait->direction == DIRECTION_WRITE)
        return forward_syscall_once(t, flags, number, arg, result);
    *result = forward_once_with_signals(t, flags, number, arg);
    return *result != SHIM_CONTINUE;
}

static bool may_have_timeout(const struct kernel_wait *wait) {
    return fd_entry_is_socket(wait->entry) || wait->entry->kind == FD_KIND_OTHER ||
           (wait->entry->kind == FD_KIND_TERMINAL && wait->direction == DIRECTION_READ);
}

// Whether the timeout limits the whole call. Otherwise it starts again after each part of the transfer.
static bool has_total_timeout(const struct kernel_wait *wait, long number) {
    bool is_stream_read = wait->entry->kind == FD_KIND_STREAM && wait->direction == DIRECTION_READ;
    return (wait->entry->socket_class == SOCKET_TCP || is_stream_read) && number != __NR_recvmmsg &&
           number != __NR_sendmmsg && number != __NR_sendfile && number != __NR_splice;
}

static COLD void start_deadline(struct thread *t, const struct kernel_wait *wait, int program_fd,
                                int64_t start_time, bool has_progress) {
    int fd = fd_call_begin_attempt(t, program_fd, NULL);
    int64_t timeout;
    if (wait->entry->kind == FD_KIND_TERMINAL) {
        struct terminal_read_limits limits = terminal_get_read_limits(fd);
        timeout = !limits.min_size || has_progress ? limits.timeout : 0;
    } else {
        timeout = fd_read_socket_timeout(fd, wait->direction);
    }
    fd_call_end_attempt(t, NULL);
    if (timeout)
        deadline_set(t, CLOCK_MONOTONIC, time_add(start_time, timeout));
}

static long get_timeout_result(const struct kernel_wait *wait, long number) {
    if (wait->entry->kind == FD_KIND_TERMINAL)
        return 0;
    return number == __NR_connect && wait->entry->socket_class != SOCKET_UNIX ? -EINPROGRESS : -EAGAIN;
}

// The first attempt does not pin the descriptors, so that closing one need not interrupt the call.
static bool make_attempt(struct thread *t, const struct kernel_wait *wait, long number,
                         struct syscall_args args, long *result) {
    struct blocking_pin pin = {.thread = t};
    struct blocking_pin other_pin = {.thread = t};
    long *fd = &args.values[wait->fd_index];
    bool is_pinned = t->wait.io.entry;
    if (is_pinned)
        *fd = fd_call_begin_attempt(t, (int)*fd, &pin);
    else if (wait->keeps_file)
        fd_call_acquire(t, wait->entry, (int)*fd);
    if (is_pinned && wait->other_entry)
        args.values[wait->other_fd_index] = fd_entry_pin_fd(wait->other_entry, &other_pin);
    int64_t alarm_time = timeout_probe_is_running(t) ? timeout_probe_get_alarm_time() : t->deadline;
    if (unlikely(wait->is_periodic))
        alarm_time = MIN(alarm_time, clock_now() + FD_RETRY_INTERVAL_NS);
    call_alarm_arm(t, alarm_time);
    bool is_final = forward_attempt(t, wait, number, args.values, result);
    call_alarm_disarm(t, alarm_time);
    if (is_pinned && wait->other_entry)
        fd_entry_unpin_fd(wait->other_entry, &other_pin);
    if (is_pinned)
        fd_call_end_attempt(t, &pin);
    return is_final;
}

NOINLINE long kernel_wait_forward(struct thread *t, const struct kernel_wait *wait, long number,
                                  struct syscall_args args) {
    bool has_begun = t->wait.io.entry;
    if (!has_begun && wait->keeps_file && handoff_must_leave_first_m(&t->g))
        return SHIM_RESTART;
    for (;; has_begun = true) {
        if (deadline_has_passed(t))
            return get_timeout_result(wait, number);
        int64_t start_time = wait->keeps_file && may_have_timeout(wait) ? clock_now() : 0;
        long result;
        bool is_final = make_attempt(t, wait, number, args, &result);
        if (timeout_probe_is_running(t) && timeout_probe_end_attempt(t, wait->direction, result) && !is_final)
            return SHIM_CONTINUE;
        bool has_progress = is_final && result > 0;
        if (has_progress && !has_total_timeout(wait, number)) {
            t->deadline = NO_DEADLINE;
            start_time = start_time && m_was_interrupted(thread_get_m(t)) ? clock_now() : 0;
        }
        bool continues =
            has_progress ? m_was_interrupted(thread_get_m(t)) : !is_final || result == SHIM_RESTART;
        if (unlikely(continues) && start_time && t->deadline == NO_DEADLINE)
            start_deadline(t, wait, (int)args.values[wait->fd_index], start_time,
                           has_progress || t->wait.io.bytes_done);
        // A handler that is due between two attempts interrupts the call, and does not precede it.
        if (is_final && result == SHIM_RESTART && has_begun && signal_interrupts_syscall(t))
            return t->deadline == NO_DEADLINE || wait->entry->kind == FD_KIND_TERMINAL ? SHIM_RESTARTABLE
                                                                                       : -EINTR;
        // The timeout of a repeated connect expires with EALREADY, if the alarm is late.
        if (number == __NR_connect && has_begun && result == -EALREADY)
            return get_timeout_result(wait, number);
        if (is_final)
            return result;
    }
}

long kernel_wait_finish(struct thread *t, enum direction direction, long result, syscall_handler *resume) {
    if (unlikely(result == SHIM_CONTINUE))
        return result;
    if (unlikely(result == SHIM_RESTART) && t->wait.io.entry && !signal_interrupts_syscall(t))
        return thread_migrate(t, timeout_probe_is_running(t) ? t->resume : resume);
    bool may_have_waited = !t->wait.io.entry || !t->wait.io.entry->is_nonblocking || fd_call_has_waited(t);
    result = fd_call_get_result(t, result);
    fd_call_release(t, direction);
    fd_call_sync_signals(t, result, may_have_waited);
    return result;
}

static long resume_call(struct thread *t);

static long continue_call(struct thread *t, struct fd_entry *entry, enum call_flags flags) {
    const struct kernel_wait wait = {entry, DIRECTION_WRITE, flags, .keeps_file = true};
    long result = kernel_wait_forward(t, &wait, get_syscall_number(t), copy_syscall_args(t));
    return kernel_wait_finish(t, DIRECTION_WRITE, result, resume_call);
}

static long resume_call(struct thread *t) {
    ASSERT(t->wait.io.entry);
    return continue_call(t, t->wait.io.entry, CALL_MAY_BLOCK);
}

long kernel_wait_forward_call(struct thread *t, struct fd_entry *entry, enum call_flags flags) {
    fd_call_init(t);
    return continue_call(t, entry, flags);
}

long kernel_wait_forward_on_file(struct thread *t, enum call_flags flags) {
    struct fd_entry *entry = fd_classify(t, (int)get_syscall_args(t)[0]);
    if (entry && entry->kind == FD_KIND_FILE)
        return kernel_wait_forward_call(t, entry, flags);
    return flags == CALL_BLOCKS ? forward_blocking(t) : forward_ipc(t);
}

#include "syscall_shims/io/splice.h"

#include <fcntl.h>

#include "syscall_shims/fd/classify.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/io/fd_call.h"
#include "syscall_shims/io/kernel_wait.h"
#include "syscall_shims/io/socket_error.h"
#include "syscall_shims/signals/pending.h"

enum { SPLICE_FLAGS_INDEX = 5 };

// The indexes of a call's arguments. vmsplice has one descriptor and no size.
struct layout {
    uint8_t input, output, size;
};

static struct layout get_layout(long number) {
    switch (number) {
    case __NR_sendfile:
        return (struct layout){.input = 1, .output = 0, .size = 3};
    case __NR_splice:
        return (struct layout){.input = 0, .output = 2, .size = 4};
    case __NR_tee:
        return (struct layout){.input = 0, .output = 1, .size = 2};
    default:
        return (struct layout){0};
    }
}

// Returns the result of the last attempt. A call that writes to a pipe never waits after it has made
// progress. One that reads from a pipe then waits only for its output, and ends when the pipe is empty.
static long transfer_remaining(struct thread *t, const struct kernel_wait *wait, struct layout layout,
                               bool writes_to_pipe) {
    long number = get_syscall_number(t);
    struct syscall_args args = copy_syscall_args(t);
    size_t size = MIN((size_t)args.values[layout.size], INT32_MAX & -PAGE_BYTES);
    for (;;) {
        if (t->wait.io.bytes_done) {
            args.values[layout.size] = (long)(size - t->wait.io.bytes_done);
            args.values[SPLICE_FLAGS_INDEX] |= SPLICE_F_NONBLOCK;
        }
        long result = kernel_wait_forward(t, wait, number, args);
        if (t->wait.io.bytes_done && wait->entry->socket_class == SOCKET_TCP)
            socket_error_save(wait->entry, result);
        if (result <= 0)
            return result;
        t->wait.io.bytes_done += (uint32_t)result;
        if (layout.size && t->wait.io.bytes_done >= size)
            return result;
        signal_collect_raised(t, -EPIPE); // a partial transfer raises SIGPIPE too
        if (writes_to_pipe || !forward_may_be_interrupted(t) || signal_interrupts_syscall(t))
            return result;
    }
}

static long resume_splice(struct thread *t);

// `kept_entry` is the file that the call has kept across a migration, or NULL.
static long splice_files(struct thread *t, struct fd_entry *kept_entry) {
    const long *arg = get_syscall_args(t);
    struct layout layout = get_layout(get_syscall_number(t));
    struct fd_entry unknown_entry = {.kind = FD_KIND_OTHER};
    // The input of sendfile is usually a file that has just been opened, and needs no fstat to be kept.
    struct fd_entry *input = get_syscall_number(t) == __NR_sendfile && !thread_has_unshared_fds(t)
                                 ? fd_table_find_or_create((int)arg[layout.input])
                                 : fd_classify(t, (int)arg[layout.input]);
    struct fd_entry *output = fd_classify(t, (int)arg[layout.output]);
    // The call waits on its socket if it has one, since that may have a timeout.
    bool waits_on_input = kept_entry ? t->wait.io.waiter.directions == 1U << DIRECTION_READ
                                     : input && fd_entry_is_socket(input);
    struct kernel_wait wait = {
        .entry = waits_on_input ? input : output,
        .direction = waits_on_input ? DIRECTION_READ : DIRECTION_WRITE,
        .keeps_file = true,
        .fd_index = waits_on_input ? layout.input : layout.output,
        .other_fd_index = waits_on_input ? layout.output : layout.input,
        .other_entry = waits_on_input ? output : input,
    };
    t->wait.io.waiter.directions = (uint8_t)(1U << wait.direction);
    if (kept_entry || !wait.entry)
        wait.entry = kept_entry ? kept_entry : &unknown_entry;
    long error = kept_entry ? 0 : socket_error_take(wait.entry, (int)arg[wait.fd_index], wait.direction, 0);
    if (error)
        return error;
    if (wait.other_entry && (wait.other_entry == wait.entry ||
                             !fd_entry_acquire(wait.other_entry, (int)arg[wait.other_fd_index])))
        wait.other_entry = NULL;
    long result = transfer_remaining(t, &wait, layout,
                                     !layout.size || waits_on_input || wait.entry->kind == FD_KIND_PIPE);
    if (wait.other_entry)
        fd_entry_release(thread_get_m(t), wait.other_entry);
    return kernel_wait_finish(t, wait.direction, result, resume_splice);
}

static long resume_splice(struct thread *t) {
    return splice_files(t, t->wait.io.entry);
}

long shim_splice(struct thread *t) {
    fd_call_init(t);
    return splice_files(t, NULL);
}

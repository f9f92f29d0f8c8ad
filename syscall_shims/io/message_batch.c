#include "syscall_shims/io/message_batch.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/classify.h"
#include "syscall_shims/fd/fd_query.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/io/fd_call.h"
#include "syscall_shims/io/kernel_transfer.h"
#include "syscall_shims/io/scm_rights.h"
#include "syscall_shims/io/socket_error.h"
#include "syscall_shims/signals/pending.h"

enum { KERNEL_ERESTARTSYS = 512 };

// The values of `wait.io.batch_state`: how the call continues.
enum batch_state {
    BATCH_WHOLE,    // with one syscall for all remaining messages
    BATCH_SEPARATE, // with the next message alone
    BATCH_PARTIAL,  // with the rest of the last message that it has counted
};

// Forwards the call for the messages that remain. Returns true if goro may have ended it early.
static bool forward_remaining_messages(struct thread *t, const struct kernel_wait *wait, long *result) {
    struct syscall_args args = copy_syscall_args(t);
    size_t done_count = t->wait.io.bytes_done;
    args.values[1] += (long)(done_count * sizeof(struct mmsghdr));
    args.values[2] = (long)((unsigned)args.values[2] - done_count);
    *result = kernel_wait_forward(t, wait, get_syscall_number(t), args);
    t->wait.io.bytes_done += (uint32_t)MAX(*result, 0);
    return *result > 0 && !(args.values[3] & (MSG_DONTWAIT | MSG_WAITFORONE)) &&
           forward_was_interrupted_internally(t);
}

static struct mmsghdr *get_message(struct thread *t, uint32_t index) {
    return (struct mmsghdr *)get_syscall_args(t)[1] + index;
}

// A recvmsg or sendmsg for one message of the batch.
struct message_call {
    long arg[6];
    struct io_request request;
};

static bool decode_message(struct thread *t, uint32_t index, struct message_call *call) {
    const long *arg = get_syscall_args(t);
    long flags = arg[3] & ~MSG_WAITFORONE;
    *call = (struct message_call){.arg = {arg[0], (long)get_message(t, index),
                                          index && flags != arg[3] ? flags | MSG_DONTWAIT : flags}};
    return io_request_decode_call(get_syscall_number(t) == __NR_recvmmsg ? __NR_recvmsg : __NR_sendmsg,
                                  call->arg, &call->request);
}

// Transfers and counts the message at `index`, of which `length` bytes are done. Returns 0 if the batch
// continues. After a partial message the kernel continues recvmmsg, but ends sendmmsg.
static COLD long transfer_message(struct thread *t, const struct kernel_wait *wait,
                                  const struct io_request *request, uint32_t index, uint32_t length) {
    t->wait.io.bytes_done = length;
    long result =
        length && io_request_is_complete(request, length) ? 0 : kernel_transfer_continue(t, request, wait);
    length = t->wait.io.bytes_done;
    t->wait.io.bytes_done = index;
    t->wait.io.batch_state = length && result == SHIM_RESTART ? BATCH_PARTIAL : BATCH_SEPARATE;
    if (!length && result) {
        if (index)
            socket_error_save(wait->entry, result);
        return result;
    }
    if (!user_store32(&get_message(t, index)->msg_len, length))
        return -EFAULT;
    t->wait.io.bytes_done++;
    if (result == SHIM_RESTART)
        return result;
    t->deadline = NO_DEADLINE; // each message has its own timeout
    return wait->direction == DIRECTION_READ || io_request_is_complete(request, length) ? 0 : -EAGAIN;
}

static bool has_connection_error(struct thread *t, bool ignores_error_behind_data) {
    int fd = fd_call_begin_attempt(t, (int)get_syscall_args(t)[0], NULL);
    bool has_error =
        socket_has_connection_error(fd) && !(ignores_error_behind_data && fd_query_ioctl(fd, FIONREAD) > 0);
    fd_call_end_attempt(t, NULL);
    return has_error;
}

// Returns like transfer_message.
static COLD long complete_last_message(struct thread *t, const struct kernel_wait *wait) {
    uint32_t index = t->wait.io.bytes_done - 1;
    struct message_call call;
    uint32_t length;
    if (!decode_message(t, index, &call) || !user_load32(&get_message(t, index)->msg_len, &length))
        return -EFAULT;
    t->wait.io.batch_state = BATCH_SEPARATE;
    // Any wake-up ends an empty TCP read, so that is repeated. No other empty message can have ended early.
    bool is_tcp_read = wait->direction == DIRECTION_READ && wait->entry->socket_class == SOCKET_TCP;
    if (!length && (!is_tcp_read || has_connection_error(t, false)))
        return 0;
    return transfer_message(t, wait, &call.request, index, length);
}

// Returns like transfer_message. recvmmsg leaves the error that ends a partial batch in the socket.
static COLD long receive_next_message(struct thread *t, const struct kernel_wait *wait) {
    uint32_t index = t->wait.io.bytes_done;
    struct message_call call;
    if (!decode_message(t, index, &call))
        return -EFAULT;
    if (index && wait->entry->socket_class == SOCKET_TCP && !io_request_is_complete(&call.request, 0) &&
        !has_connection_error(t, false)) {
        long error = socket_error_wait_for_data(t, &call.request, wait);
        if (error)
            return error;
    }
    return index && has_connection_error(t, true) ? -EAGAIN
                                                  : transfer_message(t, wait, &call.request, index, 0);
}

// A signal ends a batch only at a message that would wait.
static COLD long receive_queued_messages(struct thread *t, const struct kernel_wait *wait) {
    const long *arg = get_syscall_args(t);
    uint32_t done_count = t->wait.io.bytes_done;
    if (has_connection_error(t, false))
        return 0;
    int fd = fd_call_begin_attempt(t, (int)arg[0], NULL);
    long result = SYS(recvmmsg, fd, get_message(t, done_count), (unsigned)arg[2] - done_count,
                      arg[3] | MSG_DONTWAIT, arg[4]);
    fd_call_end_attempt(t, NULL);
    socket_error_save(wait->entry, result);
    t->wait.io.bytes_done += (uint32_t)MAX(result, 0);
    return 0;
}

// Subtracts the time since `start_time` from recvmmsg's timeout, if it has one. Returns false if none
// remains.
static bool update_timeout(struct thread *t, int64_t start_time) {
    long address = get_syscall_args(t)[4];
    int64_t timeout;
    if (!address || user_read_timespec(address, &timeout))
        return !address;
    timeout = MAX(timeout - (clock_now() - start_time), 0);
    const struct timespec remaining = time_to_spec(timeout);
    return user_write(address, &remaining) && timeout;
}

// Whether a message may wait after it has received data. An interruption then ends it early, and the kernel
// may fill the next one. It also overwrites the size of the control buffer, and discards credentials.
static bool needs_separate_messages(struct thread *t, const struct fd_entry *entry) {
    const long *arg = get_syscall_args(t);
    int64_t timeout;
    return entry->kind == FD_KIND_STREAM && !entry->is_nonblocking && (unsigned)arg[2] &&
           !((int)arg[3] & ~(MSG_WAITALL | MSG_WAITFORONE | MSG_PEEK | MSG_TRUNC | MSG_CMSG_CLOEXEC)) &&
           !(arg[4] && user_read_timespec(arg[4], &timeout)) &&
           (arg[3] & MSG_WAITALL || socket_get_option((int)arg[0], SO_RCVLOWAT) > 1) &&
           !socket_has_connection_error((int)arg[0]);
}

// After goro has interrupted a recvmmsg: removes the error that older kernels store in the socket for a
// signal. Returns false if the socket has a real one.
static COLD bool clear_interruption_error(struct thread *t, const struct kernel_wait *wait) {
    if (t->wait.io.bytes_done == (unsigned)get_syscall_args(t)[2] || has_connection_error(t, false))
        return true;
    int error = socket_get_option(fd_call_begin_attempt(t, (int)get_syscall_args(t)[0], NULL), SO_ERROR);
    fd_call_end_attempt(t, NULL);
    if (!error || error == KERNEL_ERESTARTSYS || error == EINTR)
        return true;
    socket_error_save(wait->entry, -error);
    return false;
}

long message_batch_receive(struct thread *t, struct fd_entry *entry, enum call_flags flags) {
    const struct kernel_wait wait = {entry, DIRECTION_READ, flags, .keeps_file = true};
    if (entry->socket_class == SOCKET_UNIX)
        scm_rights_prepare_receive(t);
    if (!t->wait.io.entry && needs_separate_messages(t, entry))
        t->wait.io.batch_state = BATCH_SEPARATE;
    for (;;) {
        long result;
        int64_t start_time = get_syscall_args(t)[4] ? clock_now() : 0;
        if (likely(t->wait.io.batch_state == BATCH_WHOLE)) {
            bool was_interrupted = forward_remaining_messages(t, &wait, &result);
            if (t->wait.io.bytes_done)
                socket_error_save(entry, result);
            if (!was_interrupted || !clear_interruption_error(t, &wait))
                return result;
            if (entry->kind == FD_KIND_STREAM) {
                t->wait.io.batch_state = BATCH_PARTIAL;
                continue;
            }
            start_time = clock_now(); // the kernel has updated the timeout
        } else {
            result = t->wait.io.batch_state == BATCH_PARTIAL ? complete_last_message(t, &wait)
                                                             : receive_next_message(t, &wait);
            if (result)
                return t->wait.io.bytes_done && signal_interrupts_syscall(t)
                           ? receive_queued_messages(t, &wait)
                           : result;
        }
        if (!update_timeout(t, start_time) || t->wait.io.bytes_done == (unsigned)get_syscall_args(t)[2])
            return 0;
    }
}

static long resume_sending(struct thread *t);

static long send_messages(struct thread *t, struct fd_entry *entry) {
    const struct kernel_wait wait = {entry, DIRECTION_WRITE, CALL_MAY_BLOCK, .keeps_file = true};
    size_t count = MIN((unsigned)get_syscall_args(t)[2], IOV_MAX);
    long result = 0;
    while (t->wait.io.batch_state != BATCH_PARTIAL ||
           (!(result = complete_last_message(t, &wait)) && t->wait.io.bytes_done < count)) {
        if (!forward_remaining_messages(t, &wait, &result))
            break;
        t->wait.io.batch_state = BATCH_PARTIAL;
    }
    if (t->wait.io.bytes_done && t->wait.io.bytes_done < count) // a partial batch raises SIGPIPE too
        signal_collect_raised(t, -EPIPE);
    return kernel_wait_finish(t, DIRECTION_WRITE, result, resume_sending);
}

static long resume_sending(struct thread *t) {
    return send_messages(t, t->wait.io.entry);
}

long shim_sendmmsg(struct thread *t) {
    struct fd_entry *entry = fd_classify(t, (int)get_syscall_args(t)[0]);
    long error = entry ? socket_error_take(entry, (int)get_syscall_args(t)[0], DIRECTION_WRITE, 0) : 0;
    if (error)
        return error;
    scm_rights_prepare_send(t);
    fd_call_init(t);
    return send_messages(t, entry ? entry : &(struct fd_entry){.kind = FD_KIND_OTHER});
}

// Reading, writing and seeking in the files that goro edits.
#include <limits.h>
#include <unistd.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/fd/io_request.h"
#include "syscall_shims/fd/proc_entry.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/procfs/contents.h"
#include "syscall_shims/procfs/path.h"
#include "syscall_shims/procfs/procfs.h"
#include "syscall_shims/procfs/timer_slack_file.h"
#include "syscall_shims/threads/name.h"

static bool get_iovec(const struct io_request *request, size_t index, struct iovec *buffer) {
    *buffer = request->single_iovec;
    return request->iovecs == &request->single_iovec || user_read(buffer, &request->iovecs[index]);
}

static long copy_to_iovecs(const struct io_request *request, const struct string_buffer *contents,
                           size_t start) {
    size_t offset = start;
    for (size_t i = 0; i < request->iovec_count && offset < contents->length; i++) {
        struct iovec buffer;
        bool is_readable = get_iovec(request, i, &buffer);
        size_t count = MIN(buffer.iov_len, contents->length - offset);
        if (!is_readable || !user_copy(buffer.iov_base, contents->bytes + offset, count))
            return offset > start ? (long)(offset - start) : -EFAULT;
        offset += count;
    }
    return (long)(offset - start);
}

// As in the kernel, sequential reads see one snapshot.
static long read_contents(struct thread *t, const struct io_request *request, struct proc_entry *entry) {
    lock_acquire(&entry->lock, RANK_PROC_ENTRY);
    long start = request->offset < 0 ? entry->position : request->offset;
    long result = 0;
    if (!start || start != entry->next_read_offset || !entry->contents.bytes)
        result = proc_generate_contents(t, &entry->location, request->fd, &entry->contents);
    if (!result)
        result = copy_to_iovecs(request, &entry->contents, (size_t)start);
    entry->next_read_offset = start + MAX(result, 0);
    if (request->offset < 0)
        entry->position = entry->next_read_offset;
    lock_release(&entry->lock);
    return result;
}

static long rename_thread(struct thread *t, int tid, struct iovec buffer) {
    char name[THREAD_NAME_BYTES] = {0};
    if (!user_copy(name, buffer.iov_base, MIN(buffer.iov_len, sizeof name - 1)))
        return -EFAULT;
    for (size_t i = 1; i < sizeof name; i++)
        if (!name[i - 1])
            name[i] = '\0';
    struct thread *target = thread_lock_by_tid(tid);
    if (!target)
        return -ESRCH;
    bool is_renamed = thread_set_name(t, target, name);
    lock_release(&target->lock);
    return is_renamed ? 0 : -ENOMEM;
}

// As in the kernel, each iovec is a separate write.
static long write_iovecs(struct thread *t, const struct io_request *request,
                         const struct proc_location *location) {
    long byte_count = 0;
    for (size_t i = 0; i < request->iovec_count; i++) {
        struct iovec buffer;
        long error = get_iovec(request, i, &buffer) ? 0 : -EFAULT;
        if (!error && (buffer.iov_len || request->iovecs == &request->single_iovec))
            error = location->node == PROC_COMM ? rename_thread(t, location->tid, buffer)
                                                : timer_slack_file_write(t, location->tid, buffer);
        if (error)
            return byte_count ? byte_count : error;
        byte_count += (long)buffer.iov_len;
    }
    return byte_count;
}

// Forwards each request that the kernel rejects or handles correctly.
static long emulate_transfer(struct thread *t, const struct io_request *request, struct proc_entry *entry) {
    const struct proc_location *location = &entry->location;
    if (entry->is_path_only || !proc_is_emulated_file(location->node) || request->is_socket_call ||
        request->iovec_count > IOV_MAX || request->offset < -1 || request->rw_flags & RWF_NOWAIT)
        return forward_may_block(t);
    if (request->direction == DIRECTION_READ)
        return read_contents(t, request, entry);
    bool is_zombie = location->tid == process_id && !thread_exists(location->tid);
    bool accepts_writes = location->node == PROC_COMM || location->node == PROC_TIMER_SLACK;
    if (!accepts_writes || !entry->is_writable || request->offset >= 0 || is_zombie)
        return forward_may_block(t);
    return write_iovecs(t, request, location);
}

NOINLINE long proc_read_write(struct thread *t, const struct io_request *request, struct fd_entry *d) {
    (void)d; // a concurrent close may free it, so the entry is looked up again
    struct proc_entry *entry = proc_entry_acquire(t, request->fd);
    long result = entry ? emulate_transfer(t, request, entry) : forward_may_block(t);
    proc_entry_release(entry);
    return result;
}

static long seek_entry(struct thread *t, struct proc_entry *entry) {
    const long *arg = get_syscall_args(t);
    int whence = (int)arg[2];
    long position = arg[1];
    lock_acquire(&entry->lock, RANK_PROC_ENTRY);
    if (whence != SEEK_SET && whence != SEEK_CUR)
        position = forward_nonblocking(t);
    else if (__builtin_add_overflow(position, whence == SEEK_CUR ? entry->position : 0, &position) ||
             position < 0)
        position = -EINVAL;
    if (position >= 0)
        entry->position = position;
    lock_release(&entry->lock);
    return position;
}

long shim_lseek(struct thread *t) {
    struct proc_entry *entry = proc_entry_acquire(t, get_syscall_args(t)[0]);
    bool has_position =
        entry && !entry->is_path_only &&
        (entry->location.node == PROC_TASK_LIST || proc_is_emulated_file(entry->location.node));
    long result = unlikely(has_position) ? seek_entry(t, entry) : forward_may_block(t);
    proc_entry_release(entry);
    return result;
}

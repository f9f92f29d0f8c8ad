#include "syscall_shims/procfs/timer_slack_file.h"

#include <linux/capability.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/proc_entry.h"
#include "syscall_shims/threads/timer_slack.h"

enum { MAX_TEXT_BYTES = 24 };

// Access to another thread's slack requires CAP_SYS_NICE.
static bool may_access(const struct thread *t, int tid) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {0};
    return tid == t->tid || (!SYS(capget, &header, data) && data[0].effective >> CAP_SYS_NICE & 1);
}

long timer_slack_file_read(struct thread *t, int tid, struct string_buffer *contents) {
    if (!may_access(t, tid))
        return -EPERM;
    struct thread *target = thread_lock_by_tid(tid);
    if (!target)
        return -ESRCH;
    uint64_t slack_ns = timer_slack_get(target);
    lock_release(&target->lock);
    *contents = proc_buffer_alloc(MAX_TEXT_BYTES);
    if (!contents->bytes)
        return -ENOMEM;
    string_buffer_append_number(contents, slack_ns);
    string_buffer_append(contents, "\n");
    return 0;
}

long timer_slack_file_write(struct thread *t, int tid, struct iovec buffer) {
    char text[MAX_TEXT_BYTES] = {0};
    if (!user_copy(text, buffer.iov_base, MIN(buffer.iov_len, sizeof text - 1)))
        return -EFAULT;
    uint64_t slack_ns;
    const char *end = string_parse_number(text + (text[0] == '+'), 10, &slack_ns);
    if (!end || end[*end == '\n'])
        return -EINVAL;
    if (!may_access(t, tid))
        return -EPERM;
    struct thread *target = thread_lock_by_tid(tid);
    if (!target)
        return -ESRCH;
    bool is_set = timer_slack_set(target, slack_ns);
    lock_release(&target->lock);
    return is_set ? 0 : -ENOMEM;
}

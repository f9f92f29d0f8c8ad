#include "syscall_shims/threads/task_file.h"

#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>

#include "syscall_shims/core/tid_space.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/threads/tid.h"

// Returns the number that the syscall writes, or -1.
static long read_tid(struct thread *t) {
    const long *arg = get_syscall_args(t);
    char text[TASK_FILE_MAX_WRITE_BYTES + 1] = {0};
    uint64_t number;
    const char *end =
        user_copy(text, (const void *)arg[1], (size_t)arg[2]) ? string_parse_number(text, 10, &number) : NULL;
    return end && !end[*end == '\n'] && number < VIRTUAL_TID_LIMIT ? (long)number : -1;
}

static COLD bool is_task_file(int fd) {
    struct statfs file_system = {0};
    if (!seccomp_allows_optional_syscalls() || SYS(fstatfs, fd, &file_system) ||
        (file_system.f_type != CGROUP_SUPER_MAGIC && file_system.f_type != CGROUP2_SUPER_MAGIC &&
         file_system.f_type != RDTGROUP_SUPER_MAGIC))
        return false;
    char link_bytes[64];
    char path[PATH_MAX] = {0};
    struct string_buffer link = string_buffer_wrap(link_bytes, sizeof link_bytes);
    string_buffer_append_format(&link, "/proc/thread-self/fd/%d", fd);
    SYS(readlink, link_bytes, path, sizeof path - 1);
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/')
        name--;
    return string_equals(name, "tasks") || string_equals(name, "cgroup.threads");
}

static COLD long write_kernel_tid(struct thread *t, long tid) {
    const long *arg = get_syscall_args(t);
    long result = tid_lock_and_translate(t, &tid, LOCK_OTHER_STATE);
    if (result)
        return result;
    char bytes[TASK_FILE_MAX_WRITE_BYTES + 1];
    struct string_buffer text = string_buffer_wrap(bytes, sizeof bytes);
    string_buffer_append_number(&text, (uint64_t)tid);
    result = forward_syscall(t, CALL_UNINTERRUPTIBLE, __NR_write,
                             (const long[6]){arg[0], (long)bytes, (long)text.length});
    return result < 0 ? result : arg[2];
}

// The kernel would accept 0 and the main thread's tid, and apply them to an M. It rejects a virtual tid.
long task_file_write(struct thread *t) {
    long tid = read_tid(t);
    if ((!tid || tid == process_id) && is_task_file((int)get_syscall_args(t)[0]))
        return write_kernel_tid(t, tid);
    long result = forward_may_block(t);
    return result == -ESRCH && tid_is_virtual((int)tid) ? write_kernel_tid(t, tid) : result;
}

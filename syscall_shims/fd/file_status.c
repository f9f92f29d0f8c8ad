#include "syscall_shims/fd/file_status.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/classify.h"
#include "syscall_shims/forward/forward.h"

static bool is_empty_path(long address, long flags) {
    char first_byte = 0;
    return flags & AT_EMPTY_PATH && (!address || user_read(&first_byte, address)) && !first_byte;
}

// Returns the address to which the syscall writes the mode of the descriptor in its first argument, or 0.
static long get_mode_address(struct thread *t) {
    const long *arg = get_syscall_args(t);
    switch (get_syscall_number(t)) {
    case __NR_fstat:
        return arg[1] + (long)offsetof(struct stat, st_mode);
    case __NR_newfstatat:
        return is_empty_path(arg[1], arg[3]) ? arg[2] + (long)offsetof(struct stat, st_mode) : 0;
    case __NR_statx:
        return is_empty_path(arg[1], arg[2]) ? arg[4] + (long)offsetof(struct statx, stx_mode) : 0;
    default:
        return 0;
    }
}

HOT_PATH long forward_stat(struct thread *t) {
    int fd = (int)get_syscall_args(t)[0];
    long mode_address = thread_has_unshared_fds(t) ? 0 : get_mode_address(t);
    struct fd_entry *entry = mode_address ? fd_table_find_or_create(fd) : NULL;
    long result = forward_may_block(t);
    uint32_t mode;
    if (!result && entry && entry->kind == FD_KIND_UNKNOWN &&
        user_load32((const uint32_t *)mode_address, &mode) && S_ISREG(mode))
        fd_classify_as_file(entry, fd);
    return result;
}

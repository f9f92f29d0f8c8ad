#include "syscall_shims/io/file_locks.h"

#include <fcntl.h>
#include <sys/file.h>

#include "syscall_shims/forward/forward.h"
#include "syscall_shims/io/kernel_wait.h"

static long probe_then_wait(struct thread *t, long nonblocking_operation) {
    struct syscall_args args = copy_syscall_args(t);
    args.values[1] = nonblocking_operation;
    long result = forward_syscall(t, CALL_MAY_BLOCK, get_syscall_number(t), args.values);
    return result == -EAGAIN || result == -EACCES ? kernel_wait_forward_on_file(t, CALL_BLOCKS) : result;
}

long shim_flock(struct thread *t) {
    long operation = get_syscall_args(t)[1];
    return operation & (LOCK_NB | LOCK_UN) ? forward_may_block(t) : probe_then_wait(t, operation | LOCK_NB);
}

long fcntl_wait_for_lock(struct thread *t) {
    return probe_then_wait(t, (int)get_syscall_args(t)[1] == F_SETLKW ? F_SETLK : F_OFD_SETLK);
}

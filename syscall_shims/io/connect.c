#include "syscall_shims/io/connect.h"

#include "syscall_shims/fd/classify.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/io/kernel_wait.h"

long shim_connect(struct thread *t) {
    struct fd_entry *entry = fd_classify(t, (int)get_syscall_args(t)[0]);
    return !entry || entry->is_nonblocking ? forward_ipc(t)
                                           : kernel_wait_forward_call(t, entry, CALL_MAY_BLOCK);
}

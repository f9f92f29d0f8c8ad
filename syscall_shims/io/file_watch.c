#include "syscall_shims/io/file_watch.h"

#include "syscall_shims/forward/forward.h"
#include "syscall_shims/io/pipe_direct_copy.h"

long shim_add_file_watch(struct thread *t) {
    pipe_direct_disable();
    return forward_may_block(t);
}

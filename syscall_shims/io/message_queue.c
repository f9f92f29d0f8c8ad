#include "syscall_shims/io/message_queue.h"

#include "syscall_shims/io/kernel_wait.h"

long shim_message_queue_transfer(struct thread *t) {
    return kernel_wait_forward_on_file(t, CALL_MAY_BLOCK);
}

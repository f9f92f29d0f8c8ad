// The control buffer of a recvmsg that kernel_transfer.h continues with further syscalls. Each one overwrites
// the buffer, which so describes the last part of the data, as it does after a single syscall.
#pragma once

#include "syscall_shims/fd/io_request.h"
#include "syscall_shims/io/kernel_wait.h"

// Call before the first attempt. Saves the size of the buffer, which the kernel overwrites in the msghdr.
static inline void received_control_begin(struct thread *t, const struct io_request *request) {
    t->wait.io.control_size =
        (uint16_t)(request->direction == DIRECTION_READ ? MIN(request->control_size, UINT16_MAX) : 0);
}

// Whether the request may wait after it has received data with credentials. The kernel discards those if the
// wait is interrupted, so such a call waits with a peek, and then receives each part without waiting.
bool received_control_has_credentials(struct thread *t, const struct io_request *request,
                                      const struct fd_entry *entry);

// Makes `attempt`, which begins, continues or repeats the thread's recvmsg, with the program's control
// buffer. Returns like kernel_wait_forward, or 0 if the kernel would end the call here: after descriptors, or
// before the data of another sender.
long received_control_forward(struct thread *t, const struct io_request *request,
                              const struct kernel_wait *wait, struct io_attempt *attempt,
                              bool has_credentials);

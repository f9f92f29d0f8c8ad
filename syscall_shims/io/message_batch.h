// recvmmsg and sendmmsg, which block in the kernel. A batch that goro interrupts is continued, and
// `wait.io.bytes_done` counts its messages. A recvmmsg on a stream socket continues with one recvmsg per
// message.
#pragma once

#include "syscall_shims/io/kernel_wait.h"

// Returns the result for kernel_wait_finish.
long message_batch_receive(struct thread *t, struct fd_entry *entry, enum call_flags flags);

syscall_handler shim_sendmmsg;

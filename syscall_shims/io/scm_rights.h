// Descriptors that are sent and received in SCM_RIGHTS control messages.
#pragma once

#include "syscall_shims/core/handler.h"

// Call before sendmsg or sendmmsg. Marks the descriptors that the messages carry as shared.
void scm_rights_prepare_send(struct thread *t);

// Call before recvmsg or recvmmsg on a socket that can carry descriptors. Moves goro's internal descriptors
// out of the range that the kernel may allocate from.
void scm_rights_prepare_receive(struct thread *t);

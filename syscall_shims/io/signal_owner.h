// The owner of a file descriptor, which receives its SIGIO and SIGURG.
#pragma once

#include "syscall_shims/core/handler.h"
#include "syscall_shims/signals/sigio.h"

syscall_handler fcntl_access_signal_owner; // F_GETOWN, F_SETOWN and their _EX forms
syscall_handler ioctl_access_signal_owner; // FIOGETOWN, FIOSETOWN, SIOCGPGRP and SIOCSPGRP

// Call before a request that may make the calling kernel thread the file's owner. The kernel sends no signal
// once that thread has exited, so its M must not retire.
static inline void signal_owner_keep_caller(struct thread *t) {
    sigio_note_owner();
    m_make_permanent(thread_get_m(t));
}

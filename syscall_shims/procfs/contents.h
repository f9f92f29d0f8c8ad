// The text of a thread's stat, status, comm, schedstat, syscall and children.
#pragma once

#include "syscall_shims/fd/proc_entry.h"

uint32_t proc_get_thread_count(void);

// Reads the kernel's text from `fd` and stores the edited text in `contents`. Returns 0 or a negative errno.
long proc_generate_contents(struct thread *t, const struct proc_location *location, int fd,
                            struct string_buffer *contents);

// Keeps a file open for its waiting calls when it is closed and no descriptor is free for a duplicate. The
// calls move into the kernel, whose blocked syscalls hold their file without a descriptor.
#pragma once

#include "syscall_shims/fd/fd_table.h"

// For the G that runs on `self`, which holds `own_ref_count` references to the detached `entry` and is about
// to close its descriptor. On return the entry has no descriptor, so a call that is still to be repeated
// fails with EBADF.
void kernel_handover_run(struct m *self, struct fd_entry *entry, uint32_t own_ref_count);

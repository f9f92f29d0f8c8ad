// Lets an M that has a seccomp filter start another M, which inherits the filter and all other kernel state.
//
// A new M sets its signal mask and stack, and enables Syscall User Dispatch. A prefix to the filter allows
// those syscalls from goro's code only. None of them affects anything but the calling thread. The prefix also
// allows clone with CLONE_THREAD from there if the filter or its supervisor may allow a new thread, so that
// no M waits for a supervisor while it holds the M table lock.
#pragma once

#include "syscall_shims/seccomp/filter.h"

// Call before `filter` is installed. Changes nothing if the result would exceed BPF_MAXINSNS.
void m_start_add_filter_prefix(struct seccomp_filter *filter);

// Whether the filters installed on `m` let it start an M with `clone_flags`.
bool m_start_is_allowed(const struct m *m, unsigned long clone_flags);

// Changes an unused argument where that is needed for the program's own filter to decide the syscall.
void m_start_bypass_prefix(long number, long arg[6]);

// Thread names, as prctl and /proc/PID/comm access them.
#pragma once

#include "syscall_shims/core/thread.h"

long thread_name_copy_to_user(struct thread *t, long address);
long thread_name_set_from_user(struct thread *t, long address);

// Requires `target->lock` unless `target` is the running thread `t`. Returns false if allocation fails.
bool thread_set_name(struct thread *t, struct thread *target, const char name[THREAD_NAME_BYTES]);

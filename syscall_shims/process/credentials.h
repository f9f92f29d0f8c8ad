// Syscalls that change user ids, group ids and capabilities.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_set_ids;   // set*uid, set*gid and setgroups, which glibc applies to every thread
syscall_handler shim_set_fs_id; // setfsuid and setfsgid, which apply to the caller only
syscall_handler shim_capset;

// Makes the current syscall, which changes the privileges of `t`, with the arguments `arg`. Locks `t` for
// `reasons` unless it is the only thread.
long credentials_change(struct thread *t, uint32_t reasons, const long arg[6]);

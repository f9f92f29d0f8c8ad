// Syscalls that change the root directory or the mounts, and so affect sysmon's access to /proc.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_change_root; // chroot and pivot_root
syscall_handler shim_mount, shim_umount;

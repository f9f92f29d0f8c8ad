// The thread entries of /proc, which the kernel would fill with Ms.
//
// A path that names a thread is translated to name a kernel thread with the same state. The program therefore
// opens a real procfs file, with the kernel's permissions and errors, and goro edits the data that it reads.
#pragma once

#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/fd/io_request.h"

// These forward the syscall unless its path or descriptor is in /proc.
syscall_handler shim_open, shim_stat, shim_readlink;
syscall_handler shim_translate_path;    // any other call whose first argument is a path
syscall_handler shim_translate_path_at; // or whose first two are a directory and a path
syscall_handler shim_getdents, shim_lseek;

// A read or write of a descriptor of FD_KIND_PROC.
long proc_read_write(struct thread *t, const struct io_request *request, struct fd_entry *d);

// Creates a child process, in which goro starts inactive.
#pragma once

#include "syscall_shims/threads/clone_exit.h"

struct clone_args;

// `clone3_args` holds the arguments of a clone3, and is unused for the other syscalls. Returns the handler's
// result.
long process_clone(struct thread *t, const struct clone_request *request, struct clone_args *clone3_args);

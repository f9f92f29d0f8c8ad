// The stat family of syscalls. Most programs make one after opening a file, which saves goro its own.
#pragma once

#include "syscall_shims/core/handler.h"

// Forwards the call, and classifies the descriptor if the result shows that it is a regular file.
syscall_handler forward_stat;

// inotify_add_watch and fanotify_mark. A watched pipe must report every write, so these disable the direct
// copy.
#pragma once

#include "syscall_shims/core/handler.h"

syscall_handler shim_add_file_watch;

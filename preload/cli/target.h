// The process that is being inspected.
#pragma once

#include <elfutils/libdwfl.h>
#include <limits.h>

#include "preload/inspect/state_reader.h"

struct target {
    int pid;
    int live_tid; // the pid, or another tid if the main thread has exited; 0 for a core file
    bool is_core;
    int signal_number, signal_tid; // as in struct core_file
    Dwfl *modules;
    struct state_reader reader;
};
extern struct target target;

// Exits with an error unless the process has loaded this build of goro, and has not fallen back to native
// threads.
void target_open(int pid);

// The same for the process in the core file at `path`.
void target_open_core(const char *path);

// Returns false once the process has exited or called exec.
bool target_is_alive(void);

// Translates an M's `tid` to the CLI's pid namespace. Returns 0 if the M does not exist.
int target_get_outer_tid(int tid);

// Returns the text after `prefix` on the first matching line of /proc/PID/task/`outer_tid`/`file`, or "" if
// there is none. The next call overwrites it.
const char *target_read_task_line(int outer_tid, const char *file, const char *prefix);

// Returns 0 if the process does not exist.
long target_get_kernel_thread_count(int pid);

// Returns false if `fd` is not open.
bool target_read_descriptor_path(uint32_t fd, char path[PATH_MAX]);

// Adds the modules that have been loaded since target_open, and opens the files of all, so that they remain
// usable after the process has ended.
void target_load_modules(void);

// Returns NULL if `address` is in no module.
Dwfl_Module *target_find_module(uintptr_t address);

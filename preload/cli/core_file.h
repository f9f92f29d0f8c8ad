// An ELF core file, as the source of the target's memory, modules and registers.
#pragma once

#include <elfutils/libdwfl.h>

#include "preload/cli/ptrace_stop.h"

struct core_file {
    int pid;
    int signal_number; // that caused the dump, or 0
    int signal_tid;    // of the kernel thread that received it
    Dwfl *modules;
};

// Exits with an error unless `path` is a complete x86-64 core file.
struct core_file core_file_open(const char *path);

// Takes memory that the core omits, such as code, from the module's file. Returns false if neither has it.
bool core_file_read(void *destination, const void *source, size_t size);

// Calls `callback` with the registers of the kernel thread `tid`. Returns 0, or ESRCH if the core has none.
int core_file_inspect_thread(int tid, stopped_m_callback *callback, void *argument);

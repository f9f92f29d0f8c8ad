// Converts between struct frame and the register formats of ptrace and DWARF.
#pragma once

#include <sys/procfs.h>

#include "runtime/runtime.h"

// `tid` must be in a ptrace stop. Returns 0 or an errno.
int registers_read_tracee(int tid, struct frame *frame);

// Converts a thread's note in a core file.
struct frame registers_from_note(const struct elf_prstatus *status);

// Returns false if the frame has no register with the DWARF `number`.
bool registers_get_by_dwarf_number(const struct frame *frame, size_t number, long *value);

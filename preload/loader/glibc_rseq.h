// glibc's rseq area. Keeping it registered costs two syscalls per context switch, and glibc itself needs it
// only to speed up sched_getcpu, so it is kept only for a program that uses it.
#pragma once

#include <stdbool.h>

// Call when the program looks up one of the rseq symbols with dlsym.
void glibc_rseq_record_lookup(void);

// Call after the shims have started. Either passes the main thread's registration to them, or leaves glibc as
// on a kernel without rseq. `is_imported` says whether a loaded object imports the rseq symbols.
void glibc_rseq_adopt_or_disable(bool is_imported);

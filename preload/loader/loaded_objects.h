// Inspects the loaded ELF objects for activation, without the dynamic loader's functions. Those take locks
// that a fork child may have inherited in the locked state, and can be interposed. The process must have one
// thread.
#pragma once

#include "runtime/runtime.h"

struct loaded_object_features {
    bool has_go_runtime;
    bool has_valgrind;
    bool imports_rseq_symbols; // __rseq_offset or __rseq_size, by an object other than libc and goro
};

// In the child of a fork that interrupted dlopen or dlclose, returns the result of the parent's call.
struct loaded_object_features loaded_objects_scan(void);

// Returns NULL if the vDSO has no clock_gettime.
clock_reader *loaded_objects_find_vdso_clock(void);

// Returns the address in the entry `tag` of the object's dynamic section, or NULL. Any thread may call it.
struct link_map;
const void *loaded_objects_find_table(const struct link_map *map, long tag);

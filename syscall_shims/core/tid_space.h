// Allocates virtual tids that are unique in the pid namespace, and maps them to G slots.
//
// The range above PID_MAX_LIMIT is divided into blocks. A process claims a block with an OFD read lock on the
// byte of /proc/self/ns/pid whose offset is the block's number. The descriptor is in sysmon's private table,
// so a fork child does not inherit the lock, and exit, exec and deactivation release it.
//
// A block is divided into chunks. A slot gives its successive threads the tids of one chunk, and then takes
// the next free chunk in round-robin order, so most allocations write no shared memory.
#pragma once

#include "runtime/runtime.h"

enum {
    MIN_VIRTUAL_TID = 1 << 22,   // PID_MAX_LIMIT
    VIRTUAL_TID_LIMIT = 1 << 28, // a CPU clock id has no room for a larger tid
};

// Whether `tid` is in the range that goro allocates, and so unknown to the kernel.
static inline bool tid_is_virtual(int tid) {
    return tid >= MIN_VIRTUAL_TID;
}

// Called on sysmon at its start. Claims the first block. `tid_offset` is the offset of the tid in a G slot.
void tid_space_init(size_t tid_offset);

// Replaces the tid in the slot of `g` with an unused one. Returns false if there is no memory.
bool tid_space_assign(struct g *g);

// Takes no lock. Returns the only G that can have `tid`, or NULL.
struct g *tid_space_find_g(int tid);

// Restartable sequences. A thread's area is registered with the M that runs it (see attached_state.h). A G is
// preempted only by a real signal, at which the kernel aborts a critical section.
#pragma once

#include "syscall_shims/core/handler.h"

enum { MIN_RSEQ_AREA_BYTES = 32 };

syscall_handler shim_rseq;

// Called on the first M at activation. Records that `rseq` is registered for the main thread. Returns false
// if allocation fails.
bool rseq_adopt_main_registration(const struct rseq_registration *rseq);

// The same if the registration, if any, is unknown. It cannot be moved, so the main thread is locked.
void rseq_adopt_unknown_registration(void);

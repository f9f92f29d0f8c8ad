// SIGIO. If a syscall raises it in its own process, the handler runs before the call returns. Finding out
// takes another syscall, which a process needs only if it owns a descriptor.
#pragma once

#include "syscall_shims/core/thread.h"
#include "syscall_shims/signals/actions.h"

enum sigio_ownership { SIGIO_OWNERSHIP_UNKNOWN, SIGIO_OWNS_NO_FD, SIGIO_MAY_OWN_FD };
extern _Atomic uint8_t sigio_ownership;

// The signals that F_SETSIG has selected in place of SIGIO.
extern _Atomic uint64_t sigio_substitute_signals;

// Call before a request that may make the process the owner of a descriptor.
static inline void sigio_note_owner(void) {
    sigio_ownership = SIGIO_MAY_OWN_FD;
}

void sync_io_signals_slow_path(struct thread *t);

// Call after a syscall that may have raised SIGIO.
static inline void sync_io_signals(struct thread *t) {
    if (unlikely(actions_get_handled_set() & (SIGNAL_BIT(SIGIO) | load_relaxed(&sigio_substitute_signals))) &&
        load_relaxed(&sigio_ownership) != SIGIO_OWNS_NO_FD)
        sync_io_signals_slow_path(t);
}

// IPIs: signals from one M to another.
//
// An unexpected signal can truncate a blocking write, so an M's state word orders IPIs and syscalls. A
// sender sets M_STATE_IPI_PENDING before it sends, and the handler clears it. An M enters a blocking syscall
// only by swapping the word from zero, so it first waits for an IPI that is in flight.
//
// A tracer can discard a signal, as strace does when it detaches, and the flag would then stay set forever.
// So whoever waits for an IPI resends it at intervals, and sysmon resends those that nobody waits for. A
// duplicate is harmless, since the handler only reacts to state.
#pragma once

#include "runtime/kthread/m.h"

enum m_state {
    M_STATE_IPI_PENDING = 1,
    M_STATE_IN_SYSCALL = 2,
    M_STATE_DEAD = 4,
    M_STATE_IPI_SUSPENDED = 8,
};

// Both are safe in a signal handler, and do nothing if an IPI is already pending.
void ipi_send(struct m *m);
void ipi_send_unless_in_syscall(struct m *m);

// Sends the signal again if an IPI is pending for `m`.
void ipi_resend(struct m *m);

// For sysmon, each time that it wakes. Resends IPIs that have stayed pending, and returns the time by which
// it must be called again, or NO_DEADLINE.
int64_t ipi_resend_stalled(int64_t now);

// One round of polling for the effect of an IPI to `m`; see backoff.
void ipi_backoff(struct m *m, unsigned *round_count);

// Waits until no IPI is pending for `self`, and sets its state.
void ipi_drain_and_set_state(struct m *self, uint32_t state);

static inline void ipi_exit_syscall(struct m *self) {
    atomic_fetch_and(&self->ipi.state, M_STATE_IPI_PENDING);
}

// Executes a full memory barrier on every running M, so that they need none on their fast paths.
void ipi_fence_all(void);

// For sysmon. Whether one IPI has been pending for `m` throughout the latest interval of ipi_resend_stalled.
bool ipi_is_stalled(const struct m *m);

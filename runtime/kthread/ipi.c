#include "runtime/kthread/ipi.h"

#include <errno.h>
#include <linux/membarrier.h>

#include "runtime/kthread/m_sleep.h"
#include "runtime/kthread/remote_call.h"

#define CHECK_INTERVAL_NS (50 * MILLISECOND)

enum { FIRST_RESEND_ROUND = 256, MAX_RESEND_PERIOD = 1024 };

static PER_PROCESS_WRITTEN struct {
    _Atomic bool was_ipi_sent; // since the latest check
    int64_t check_at;          // 0 if no check is scheduled
} watchdog;

// The signal also wakes sysmon, which then sees `was_ipi_sent`.
static void send_signal(struct m *m) {
    chaos_inject_delay();
    if (!watchdog.was_ipi_sent)
        watchdog.was_ipi_sent = true;
    if (SYS(tgkill, process_id, m->tid, IPI_SIGNAL) == -EAGAIN) {
        m->ipi.has_used_fallback = true;
        SYS(tgkill, process_id, m->tid, IPI_FALLBACK_SIGNAL);
    }
}

// ipi_suspend sets its flag and then reads `resender_count`, so it waits for a caller that has missed the
// flag.
COLD void ipi_resend(struct m *m) {
    m->ipi.resender_count++;
    if ((m->ipi.state & (M_STATE_IPI_PENDING | M_STATE_DEAD)) == M_STATE_IPI_PENDING)
        send_signal(m);
    m->ipi.resender_count--;
}

// The interval doubles up to a limit, because each copy takes a queue entry while the M cannot receive it.
static bool is_resend_due(unsigned count) {
    return !(count & (count - 1)) || count % MAX_RESEND_PERIOD == 0;
}

void ipi_backoff(struct m *m, unsigned *round_count) {
    backoff(round_count);
    if (*round_count >= FIRST_RESEND_ROUND && is_resend_due(*round_count))
        ipi_resend(m);
}

// Returns whether an IPI is pending for `m`.
static bool check_m(struct m *m) {
    uint32_t received_count = m->ipi.received_count;
    bool is_pending = m->ipi.state & M_STATE_IPI_PENDING;
    if (!is_pending || received_count != m->ipi.checked_count)
        m->ipi.stalled_check_count = 0;
    m->ipi.checked_count = received_count;
    if (is_pending && m->ipi.stalled_check_count && is_resend_due(m->ipi.stalled_check_count))
        ipi_resend(m);
    m->ipi.stalled_check_count += is_pending;
    return is_pending;
}

bool ipi_is_stalled(const struct m *m) {
    return m->ipi.stalled_check_count > 1 && m->ipi.state & M_STATE_IPI_PENDING &&
           m->ipi.received_count == m->ipi.checked_count;
}

int64_t ipi_resend_stalled(int64_t now) {
    bool has_pending_ipi = false;
    if (watchdog.check_at && now >= watchdog.check_at) {
        watchdog.check_at = 0;
        watchdog.was_ipi_sent = false;
        for (struct m *m = m_get_next(NULL); m; m = m_get_next(m))
            has_pending_ipi |= check_m(m);
    }
    if (!watchdog.check_at && (has_pending_ipi || watchdog.was_ipi_sent))
        watchdog.check_at = now + CHECK_INTERVAL_NS;
    return watchdog.check_at ? watchdog.check_at : NO_DEADLINE;
}

void ipi_send(struct m *m) {
    uint32_t state = m->ipi.state;
    while (!(state & (M_STATE_IPI_PENDING | M_STATE_IPI_SUSPENDED | M_STATE_DEAD)))
        if (compare_swap(&m->ipi.state, &state, state | M_STATE_IPI_PENDING)) {
            send_signal(m);
            return;
        }
}

void ipi_send_unless_in_syscall(struct m *m) {
    uint32_t expected = 0;
    if (compare_swap(&m->ipi.state, &expected, M_STATE_IPI_PENDING))
        send_signal(m);
}

void ipi_enable(struct m *self) {
    self->ipi.state = 0;
    if (self->remote_calls.stacks[REMOTE_CALL_IN_HANDLER])
        ipi_send(self);
}

void ipi_drain_and_set_state(struct m *self, uint32_t state) {
    unsigned round_count = 0;
    for (uint32_t expected = 0; unlikely(!compare_swap(&self->ipi.state, &expected, state)); expected = 0)
        ipi_backoff(self, &round_count);
}

void ipi_suspend(struct m *self) {
    unsigned round_count = 0;
    uint32_t idle_state = self->ipi.state & ~(uint32_t)M_STATE_IPI_PENDING;
    for (uint32_t expected = idle_state;
         !compare_swap(&self->ipi.state, &expected, idle_state | M_STATE_IPI_SUSPENDED);
         expected = idle_state)
        ipi_backoff(self, &round_count);
    while (self->ipi.resender_count)
        backoff(&round_count);
}

// The IPI stands for those that senders have skipped meanwhile.
void ipi_resume(struct m *self) {
    self->ipi.state &= ~(uint32_t)M_STATE_IPI_SUSPENDED;
    ipi_send(self);
}

// Without a queue entry, the kernel delivers a signal with a zeroed siginfo.
static bool is_fallback_ipi(const struct m *self, const siginfo_t *info) {
    return info->si_signo == IPI_FALLBACK_SIGNAL && self->ipi.has_used_fallback &&
           ((info->si_code == SI_TKILL && info->si_pid == process_id) ||
            (info->si_code == SI_USER && !info->si_pid));
}

bool ipi_resend_if_dequeued(struct m *self, const siginfo_t *info) {
    if (likely(!is_fallback_ipi(self, info)))
        return false;
    ipi_resend(self);
    return true;
}

bool ipi_receive(struct m *self, const siginfo_t *info) {
    self->ipi.was_received = true;
    if (info->si_signo != IPI_SIGNAL && !is_fallback_ipi(self, info))
        return false;
    // Sysmon's alarm. It may arrive before the sleep that it is meant to end.
    if (info->si_code == SI_TIMER) {
        self->sleep.wakeup_futex = WAKEUP_WOKEN;
        return true;
    }
    store_relaxed(&self->ipi.received_count, load_relaxed(&self->ipi.received_count) + 1);
    self->ipi.state &= ~(uint32_t)M_STATE_IPI_PENDING;
    remote_call_run_pending(self, REMOTE_CALL_IN_HANDLER);
    return true;
}

// The SYNC_CORE command is the one for which the process is registered, since code patching needs it.
COLD void ipi_fence_all(void) {
    SYS(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
}

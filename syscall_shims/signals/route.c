#include "syscall_shims/signals/route.h"

#include "syscall_shims/signals/child_owner.h"
#include "syscall_shims/signals/queue.h"
#include "syscall_shims/signals/signalfd_waiters.h"
#include "syscall_shims/signals/target.h"

PER_PROCESS CACHE_ALIGNED _Atomic uint64_t process_pending_signals;

// One slot for each signal number, usable from signal handlers. A writer sets the bit in `reserved`, writes
// the slot, and sets the bit in `filled`. A reader clears the bit in `filled`, reads the slot, and clears the
// bit in `reserved`. Whoever changes the first bit owns the slot.
static PER_PROCESS struct {
    _Atomic uint64_t reserved, filled, unannounced;
    siginfo_t slots[SIGNAL_COUNT];
} buffer;

// The signals that have ever been added to the buffer.
static PER_PROCESS _Atomic uint64_t received_signals;

bool signal_buffer_add(const siginfo_t *info) {
    if (!(received_signals & SIGNAL_BIT(info->si_signo)))
        received_signals |= SIGNAL_BIT(info->si_signo);
    buffer.unannounced |= SIGNAL_BIT(info->si_signo);
    uint64_t bit = SIGNAL_BIT(info->si_signo);
    if (atomic_fetch_or(&buffer.reserved, bit) & bit)
        return false;
    buffer.slots[info->si_signo - 1] = *info;
    buffer.filled |= bit;
    return true;
}

bool signal_buffer_pop(uint64_t allowed, siginfo_t *info) {
    for (uint64_t remaining = buffer.filled & allowed; remaining; remaining &= remaining - 1) {
        uint64_t bit = remaining & -remaining;
        if (atomic_fetch_and(&buffer.filled, ~bit) & bit) {
            *info = buffer.slots[get_lowest_signal(bit) - 1];
            buffer.reserved &= ~bit;
            return true;
        }
    }
    return false;
}

bool signal_buffer_peek(int signal, siginfo_t *info) {
    *info = buffer.slots[signal - 1];
    return buffer.filled & SIGNAL_BIT(signal);
}

void signal_buffer_discard_timer(int timer_id) {
    for (uint64_t remaining = buffer.filled; remaining; remaining &= remaining - 1) {
        const siginfo_t *slot = &buffer.slots[get_lowest_signal(remaining) - 1];
        siginfo_t info;
        if (slot->si_code == SI_TIMER && slot->si_timerid == timer_id)
            signal_buffer_pop(remaining & -remaining, &info);
    }
}

uint64_t signal_buffer_get_history(void) {
    return received_signals;
}

uint64_t signal_buffer_get_set(void) {
    return buffer.filled;
}

NOINLINE bool signal_dequeue_from_kernel(uint64_t set, siginfo_t *info) {
    return SYS(rt_sigtimedwait, &set, info, &(struct timespec){0}, sizeof set) > 0;
}

static bool is_profiling_signal(uint64_t bit) {
    return bit & (SIGNAL_BIT(SIGPROF) | SIGNAL_BIT(SIGVTALRM)) & buffer.filled &&
           buffer.slots[get_lowest_signal(bit) - 1].si_code == SI_KERNEL;
}

// A profiling signal that arrived between two Gs, or on a service M, still belongs to a busy thread.
static struct thread *select_target_thread(int signal) {
    struct thread *t = is_profiling_signal(SIGNAL_BIT(signal)) ? signal_select_busy_target(signal) : NULL;
    return t ? t : signal_select_target(signal);
}

// Moves SIGCHLD to the buffer, because its si_pid can be read only by dequeuing it. Returns false if none is
// pending.
static bool buffer_sigchld(void) {
    const uint64_t bit = SIGNAL_BIT(SIGCHLD);
    for (unsigned rounds = 0; atomic_fetch_or(&buffer.reserved, bit) & bit; backoff(&rounds))
        if (buffer.filled & bit)
            return true;
    if (!signal_dequeue_from_kernel(bit, &buffer.slots[SIGCHLD - 1])) {
        buffer.reserved &= ~bit;
        return false;
    }
    buffer.filled |= bit;
    return true;
}

// Returns the thread that forked the sender of the buffered SIGCHLD if it accepts the signal, or else NULL.
static struct thread *find_sigchld_owner(void) {
    struct thread *owner = child_owner_find(buffer.slots[SIGCHLD - 1].si_pid);
    return thread_accepts_signal(owner, SIGNAL_BIT(SIGCHLD)) ? owner : NULL;
}

// Returns NULL if another thread has dequeued the SIGCHLD.
static struct thread *select_child_owner(struct thread *target) {
    const uint64_t bit = SIGNAL_BIT(SIGCHLD);
    if (!buffer_sigchld()) {
        process_pending_signals &= ~bit;
        if (!buffer_sigchld()) // nobody else routes one that arrived before the bit was cleared
            return NULL;
    }
    struct thread *owner = find_sigchld_owner();
    return owner ? owner : target;
}

// A thread that exits clears `is_alive` and then `extra`.
bool signal_can_apply_default(const struct thread *target, int signal) {
    const struct thread_extra *extra = target->extra;
    return !action_has_handler(signal) && !action_dumps_core(signal) &&
           !(extra && extra->sigwait_history & SIGNAL_BIT(signal)) && target->is_alive;
}

// Returns true if the caller has set the bit, and so must interrupt a thread.
static bool mark_pending(uint64_t bit) {
    return !(atomic_fetch_or(&process_pending_signals, bit) & bit);
}

static void route_signal(struct m *self, int signal, bool is_new) {
    uint64_t bit = SIGNAL_BIT(signal);
    struct thread *t = select_target_thread(signal);
    if (!t) {
        if (buffer.filled & bit && atomic_fetch_and(&buffer.unannounced, ~bit) & bit)
            signalfd_waiters_wake(self);
        return;
    }
    if (signal_can_apply_default(t, signal)) {
        siginfo_t info;
        process_pending_signals &= ~bit;
        // A fatal signal stays in the buffer, so that no thread finds it gone and continues.
        bool is_fatal = bit & INTERCEPTED_SIGNALS && !action_default_discards(signal);
        bool is_buffered = is_fatal ? signal_buffer_peek(signal, &info) : signal_buffer_pop(bit, &info);
        action_apply_default(signal, is_buffered ? &info : NULL);
        if (!action_has_handler(signal))
            return;
        is_new |= mark_pending(bit);
    }
    if (signal == SIGCHLD && child_owner_has_non_main()) {
        t = select_child_owner(t);
        is_new |= t && mark_pending(bit);
    }
    // An unnecessary IPI could interrupt a syscall.
    if (t && (is_new || t->g.m == self))
        g_interrupt(self, &t->g, PENDING_SIGNAL);
}

// Waits for a thread that may be moving SIGCHLD from the kernel's queue to the buffer.
static uint64_t get_settled_buffer_set(void) {
    for (unsigned rounds = 0;; backoff(&rounds)) {
        uint64_t reserved = buffer.reserved;
        uint64_t filled = buffer.filled;
        if (!(reserved & ~filled & SIGNAL_BIT(SIGCHLD)))
            return filled;
    }
}

// The signals in `rerouted` are routed even if their bits in `process_pending_signals` are already set, and
// those in `retargeted` as if they were new.
static uint64_t route_pending(struct m *self, uint64_t rerouted, uint64_t retargeted) {
    uint64_t pending = 0;
    SYS(rt_sigpending, &pending, sizeof pending);
    pending =
        (pending & ~(SIGNAL_BIT(IPI_SIGNAL) | SIGNAL_BIT(TIMER_RELAY_SIGNAL))) | get_settled_buffer_set();
    // An intercepted signal is about to be delivered to an M, and may belong to the G there.
    if (m_get_role(self) == M_SERVICE)
        pending &= ~INTERCEPTED_SIGNALS | buffer.filled;
    uint64_t new_signals =
        pending ? pending & (~atomic_fetch_or(&process_pending_signals, pending) | retargeted) : 0;
    for (uint64_t remaining = new_signals | (pending & rerouted); remaining; remaining &= remaining - 1)
        route_signal(self, get_lowest_signal(remaining), new_signals & remaining & -remaining);
    return pending;
}

NOINLINE uint64_t signal_route(struct m *self) {
    return route_pending(self, 0, 0);
}

// sysmon may have set a signal's bit without having interrupted a thread yet.
NOINLINE void signal_route_sync(const struct thread *t) {
    route_pending(thread_get_m(t), ~t->blocked_signals, 0);
    action_wait_for_default();
}

// The bit of a pending signal stays set throughout, since another thread may be about to claim it.
NOINLINE void signal_retarget(struct m *self, uint64_t signals) {
    uint64_t stale_signals = signals & ~route_pending(self, 0, signals) & process_pending_signals;
    if (!stale_signals)
        return;
    process_pending_signals &= ~stale_signals;
    signal_route(self);
}

// Any thread can find SIGCHLD pending, but the one that forked the child has priority. Returns true if that
// is not `t`, and has then interrupted it.
static bool redirect_sigchld(const struct thread *t) {
    struct thread *owner = child_owner_has_non_main() && buffer_sigchld() ? find_sigchld_owner() : NULL;
    if (!owner || owner == t)
        return false;
    mark_pending(SIGNAL_BIT(SIGCHLD));
    if (!thread_accepts_signal(owner, SIGNAL_BIT(SIGCHLD))) // it may have missed the bit when it retargeted
        return false;
    g_interrupt(thread_get_m(t), &owner->g, PENDING_SIGNAL);
    return true;
}

uint64_t signal_get_available_set(const struct thread *t, uint64_t allowed) {
    uint64_t available = process_pending_signals & allowed;
    return available & SIGNAL_BIT(SIGCHLD) && redirect_sigchld(t) ? available & ~SIGNAL_BIT(SIGCHLD)
                                                                  : available;
}

bool signal_dequeue_from_process(const struct thread *t, uint64_t allowed, siginfo_t *info) {
    for (uint64_t candidates; (candidates = signal_get_available_set(t, allowed));) {
        int signal = signal_select_next(candidates);
        uint64_t bit = SIGNAL_BIT(signal);
        // If a fatal signal were dequeued, another thread could find it gone and continue.
        if (!(t->blocked_signals & bit) && signal_can_apply_default(t, signal))
            signal_route_sync(t);
        process_pending_signals &= ~bit;
        if (signal_buffer_pop(bit, info) ||
            (signal_dequeue_from_kernel(bit, info) && !ipi_resend_if_dequeued(thread_get_m(t), info)) ||
            signal_buffer_pop(bit & get_settled_buffer_set(), info)) {
            signal_route(thread_get_m(t)); // another instance may have arrived while the bit was set
            return true;
        }
    }
    return false;
}

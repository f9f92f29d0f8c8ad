#include "syscall_shims/forward/forward.h"

#include <linux/futex.h>

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/route.h"
#include "syscall_shims/signals/sigio.h"

enum { MAX_UNEXPLAINED_EINTR_COUNT = 8 };

// No M blocks an intercepted signal, so one may wake this M and then be delivered to another. Completions of
// an io_uring interrupt the calls of its permanent M just as a signal does.
bool forward_may_be_interrupted(const struct thread *t) {
    uint64_t handled = actions_get_handled_set();
    uint64_t for_others = t->blocked_signals | SIGNAL_BIT(SIGPROF) | SIGNAL_BIT(SIGVTALRM);
    return m_was_interrupted(thread_get_m(t)) || m_is_permanent(thread_get_m(t)) ||
           INTERCEPTED_SIGNALS & ((for_others & handled) | (signal_buffer_get_history() & ~handled));
}

bool forward_was_interrupted_internally(struct thread *t) {
    return unlikely(m_was_interrupted(thread_get_m(t))) && !signal_interrupts_syscall(t);
}

bool forward_syscall_once(struct thread *t, enum call_flags flags, long number, const long arg[6],
                          long *result) {
    const struct m *m = thread_get_m(t);
    *result = handoff_call(&t->g, flags, number, arg);
    if (likely(*result >= 0))
        return true;
    signal_collect_raised(t, *result);
    bool was_interrupted = *result == SHIM_RESTART || *result == SHIM_RESTARTABLE ||
                           (*result == -EINTR && forward_may_be_interrupted(t));
    if (!was_interrupted || signal_interrupts_syscall(t))
        return true;
    bool must_migrate = (m_get_locked_g(m) && m_get_locked_g(m) != &t->g) ||
                        (t->g.pending_work & PENDING_VACATE_M && *result != -EINTR);
    if (must_migrate)
        *result = SHIM_RESTART;
    return must_migrate;
}

// Returns the index of the argument that points to a relative timeout, or 0 if the syscall has none.
static unsigned get_timeout_index(long number, const long arg[6]) {
    switch (number) {
    case __NR_semtimedop:
        return 3;
    case __NR_futex:
        return (arg[1] & FUTEX_CMD_MASK) == FUTEX_WAIT ? 3 : 0;
    case __NR_io_getevents:
    case __NR_io_pgetevents:
        return 4;
    default:
        return 0;
    }
}

// Repeats a syscall whose previous attempt an internal signal interrupted with `result`. If `timeout_index`
// is not 0, that argument becomes the time until the thread's deadline.
static COLD long repeat_syscall(struct thread *t, enum call_flags flags, long number, const long arg[6],
                                unsigned timeout_index, long result) {
    struct syscall_args args = {{arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]}};
    struct timespec remaining;
    if (timeout_index)
        args.values[timeout_index] = (long)&remaining;
    for (unsigned unexplained_count = 0;;) {
        long previous_result = result;
        remaining = time_to_spec(deadline_get_remaining(t));
        bool is_final = forward_syscall_once(t, flags, number, args.values, &result);
        // A handler that is due between two attempts interrupts the call, and does not precede it.
        if (result == SHIM_RESTART && (!is_final || signal_interrupts_syscall(t)))
            result = previous_result;
        // A driver can fail with EINTR without any signal, as KVM_RUN does on request.
        unexplained_count += number == __NR_ioctl && result == -EINTR && !m_was_interrupted(thread_get_m(t));
        if (is_final || unexplained_count == MAX_UNEXPLAINED_EINTR_COUNT)
            return result;
    }
}

// Sets the thread's deadline from the timespec at `address`, unless the call already has one. Returns false
// if the timespec is absent or invalid.
static bool start_timeout(struct thread *t, long address) {
    int64_t timeout;
    if (!address || user_read_timespec(address, &timeout))
        return false;
    deadline_start_timeout(t, timeout);
    return true;
}

long forward_syscall(struct thread *t, enum call_flags flags, long number, const long arg[6]) {
    unsigned timeout_index = get_timeout_index(number, arg);
    bool is_resumed = timeout_index && t->deadline != NO_DEADLINE;
    if (timeout_index && !start_timeout(t, arg[timeout_index]))
        timeout_index = 0;
    long result = -EINTR;
    if (is_resumed || !forward_syscall_once(t, flags, number, arg, &result))
        result = repeat_syscall(t, flags, number, arg, timeout_index, result);
    if (flags == CALL_BLOCKS)
        sync_pending_signals(t);
    sync_io_signals(t);
    return result;
}

long forward_nonblocking(struct thread *t) {
    return sys_call_array(get_syscall_number(t), get_syscall_args(t));
}

NOINLINE HOT_PATH long forward_may_block(struct thread *t) {
    return forward_syscall(t, CALL_MAY_BLOCK, get_syscall_number(t), get_syscall_args(t));
}

long forward_ipc(struct thread *t) {
    long result = forward_may_block(t);
    if (actions_get_handled_set() & ~GLIBC_SIGNALS)
        signal_route_sync(t);
    return result;
}

long forward_blocking(struct thread *t) {
    return forward_syscall(t, CALL_BLOCKS, get_syscall_number(t), get_syscall_args(t));
}

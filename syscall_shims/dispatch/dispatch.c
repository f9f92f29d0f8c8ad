#include "syscall_shims/dispatch/dispatch.h"

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/hooks.h"
#include "syscall_shims/dispatch/private_calls.h"
#include "syscall_shims/dispatch/table.h"
#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/futex/futex.h"
#include "syscall_shims/process/seccomp_enforce.h"
#include "syscall_shims/signals/deliver.h"
#include "syscall_shims/signals/mask.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/threads/attached_state.h"
#include "syscall_shims/threads/scheduling.h"

static bool is_shim_code(long result) {
    return (unsigned long)(result - SHIM_NO_RESULT) <= SHIM_RESTARTABLE - SHIM_NO_RESULT;
}

static long repeat_handler(struct thread *t) {
    return syscall_table_lookup(get_syscall_number(t))->handler(t);
}

// A restart would lose the deadline, so a call that has one restarts only to run a signal handler.
static COLD long restart_or_fail(struct thread *t, long code) {
    struct frame *frame = thread_get_frame(t);
    if (code == SHIM_RESTART && t->deadline != NO_DEADLINE && !signal_interrupts_syscall(t))
        return thread_migrate(t, repeat_handler);
    if (code == SHIM_RESTARTABLE && signal_interrupts_syscall(t) &&
        !(m_get_shim_state(thread_get_m(t))->claimed_signal.flags & SA_RESTART))
        frame_set_result(frame, -EINTR);
    else
        frame_restart_syscall(frame);
    return SHIM_NO_RESULT;
}

static inline struct thread *switch_to_next_thread(struct m *m, bool is_voluntary) {
    if (unlikely(load_relaxed(&attached_state_is_in_use)))
        attached_state_detach(m, is_voluntary);
    struct thread *t = thread_from_g(sched_next(m));
    if (unlikely(load_relaxed(&attached_state_is_in_use)))
        attached_state_attach(t);
    return t;
}

// Runs continuations on `m` until one G is ready to return to the program. `t` is the thread whose handler
// returned `result`, or NULL if the previous thread was switched out while runnable.
static inline struct g *run_until_ready(struct m *m, struct thread *t, long result) {
    while (is_shim_code(result)) {
        if (likely(result == SHIM_SWITCHED)) {
            t = switch_to_next_thread(m, t != NULL);
            if (!t->resume)
                return &t->g;
        } else if (result == SHIM_NO_RESULT) {
            t->resume = NULL;
            return &t->g;
        } else if (result != SHIM_CONTINUE) {
            result = restart_or_fail(t, result);
            continue;
        }
        timer_cancel(&t->g.timer);
        result = t->resume(t);
    }
    t->resume = NULL;
    frame_set_result(thread_get_frame(t), result);
    return &t->g;
}

static NOINLINE HOT_PATH struct g *complete_syscall(struct m *m, struct thread *t, long result) {
    return run_until_ready(m, t, result);
}

HOT_PATH struct g *dispatch_sched_yield(struct g *g) {
    struct m *m = load_relaxed(&g->m);
    return shim_sched_yield(thread_from_g(g)) == SHIM_SWITCHED ? run_until_ready(m, NULL, SHIM_SWITCHED) : g;
}

static NOINLINE long call_handler_with_fds(struct thread *t, const struct syscall_policy *policy) {
    for (unsigned remaining_args = policy->fd_args; remaining_args; remaining_args &= remaining_args - 1)
        if (fd_is_internal((int)get_syscall_args(t)[__builtin_ctz(remaining_args)]) &&
            !thread_has_unshared_fds(t))
            return -EBADF;
    return policy->handler(t);
}

static inline long call_handler(struct thread *t, const struct syscall_policy *policy) {
    return policy->fd_args ? call_handler_with_fds(t, policy) : policy->handler(t);
}

static COLD long call_handler_under_filter(struct thread *t, const struct syscall_policy *policy) {
    if (is_private_call(get_syscall_number(t)))
        return call_handler(t, policy);
    if (user_dispatch_intercept_syscall(t))
        return SHIM_NO_RESULT;
    long result;
    return seccomp_intercept_syscall(t, &result) ? result : call_handler(t, policy);
}

struct g *dispatch_syscall(struct g *g) {
    struct thread *t = thread_from_g(g);
    struct m *m = thread_get_m(t);
    long number = get_syscall_number(t);
    t->deadline = NO_DEADLINE;
    long result;
    if (unlikely(dispatch_has_filters()))
        result = call_handler_under_filter(t, syscall_table_lookup(number));
    else
        result = number == __NR_futex ? shim_futex(t) : call_handler(t, syscall_table_lookup(number));
    if (is_shim_code(result))
        return complete_syscall(m, t, result);
    t->resume = NULL;
    frame_set_result(thread_get_frame(t), result);
    return g;
}

struct g *dispatch_next_g(struct m *m) {
    return complete_syscall(m, NULL, SHIM_SWITCHED);
}

struct g *dispatch_pending_work(struct g *g) {
    struct thread *t = thread_from_g(g);
    struct m *m = thread_get_m(t);
    if (g->pending_work & PENDING_SAMPLE) {
        g->pending_work &= ~(uint32_t)PENDING_SAMPLE;
        shims_hooks.take_sample(t);
    }
    if (g->pending_work & PENDING_SIGNAL)
        signal_deliver(t);
    uint32_t pending_work = g_take_scheduler_work(g);
    if (pending_work && sched_handle_pending_work(g, pending_work))
        return dispatch_next_g(m);
    signal_mirror_mask(t);
    return g;
}

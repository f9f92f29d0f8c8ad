// A caller pushes its call onto the target's lock-free stack and then notifies the target, by IPI or by
// m_wake. The target takes the whole stack, runs each call and sets its `is_done`, after which it no longer
// accesses the call.
#include "runtime/kthread/remote_call.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>

#include "runtime/kthread/ipi.h"
#include "runtime/kthread/m_sleep.h"

#define FIRST_RESEND_INTERVAL_NS (50 * MILLISECOND)
#define MAX_RESEND_INTERVAL_NS (10 * SECOND)

// Protected by the M table lock.
static PER_PROCESS struct {
    _Atomic uint32_t is_stopped;
    _Atomic uint32_t running_count; // Ms that have yet to stop
} world;

// Returns false if the monotonic `deadline` has passed.
static bool wait_while_equal(_Atomic uint32_t *word, uint32_t value, int64_t deadline) {
    const struct timespec end = time_to_spec(deadline);
    return SYS(futex, word, FUTEX_WAIT_BITSET_PRIVATE, value, deadline == NO_DEADLINE ? NULL : &end, NULL,
               FUTEX_BITSET_MATCH_ANY) != -ETIMEDOUT;
}

// Like wait_while_equal, for a word that an IPI changes. Returns false after `*interval_ns`, which it
// doubles, if the caller should resend the IPI.
static bool wait_for_ipi_effect(_Atomic uint32_t *word, uint32_t value, int64_t *interval_ns) {
    const struct timespec timeout = time_to_spec(*interval_ns);
    if (SYS(futex, word, FUTEX_WAIT_PRIVATE, value, &timeout) != -ETIMEDOUT)
        return true;
    *interval_ns = MIN(2 * *interval_ns, MAX_RESEND_INTERVAL_NS);
    return false;
}

static void store_and_wake(_Atomic uint32_t *word, uint32_t value) {
    *word = value;
    SYS(futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void remote_call_submit(struct m *target, enum remote_call_context context, struct remote_call *call) {
    struct remote_call *_Atomic *stack = &target->remote_calls.stacks[context];
    call->is_done = false;
    call->ipi_target = context == REMOTE_CALL_IN_HANDLER ? target : NULL;
    call->next = *stack;
    while (!compare_swap(stack, &call->next, call)) {
    }
    if (context == REMOTE_CALL_IN_HANDLER)
        ipi_send(target);
    else
        m_wake(target);
}

bool remote_call_wait(struct remote_call *call, int64_t deadline) {
    int64_t interval_ns = FIRST_RESEND_INTERVAL_NS;
    while (call->ipi_target && deadline == NO_DEADLINE && !call->is_done)
        if (!wait_for_ipi_effect(&call->is_done, false, &interval_ns))
            ipi_resend(call->ipi_target);
    // No clock_now: its vDSO fallback raises SIGSYS, which the caller may have blocked.
    while (!call->is_done && wait_while_equal(&call->is_done, false, deadline)) {
    }
    return call->is_done;
}

void remote_call_run(struct m *target, enum remote_call_context context, remote_function *function,
                     void *argument) {
    struct remote_call call = {.function = function, .argument = argument};
    remote_call_submit(target, context, &call);
    remote_call_wait(&call, NO_DEADLINE);
}

void remote_call_run_pending(struct m *m, enum remote_call_context context) {
    struct remote_call *_Atomic *stack = &m->remote_calls.stacks[context];
    for (struct remote_call *next, *call = *stack ? atomic_exchange(stack, NULL) : NULL; call; call = next) {
        next = call->next;
        call->function(m, call->argument);
        store_and_wake(&call->is_done, true);
    }
}

void remote_call_serve(struct m *self, int64_t deadline) {
    m_sleep(self, deadline);
    remote_call_run_pending(self, REMOTE_CALL_IN_LOOP);
}

static void submit_to_others(struct m *self, remote_function *function, void *argument) {
    ASSERT_LOCK_HELD(&m_table.lock);
    for (struct m *m = NULL; (m = m_get_next(m));) {
        if (m == self)
            continue;
        m->remote_calls.broadcast.function = function;
        m->remote_calls.broadcast.argument = argument;
        remote_call_submit(m, REMOTE_CALL_IN_HANDLER, &m->remote_calls.broadcast);
    }
}

static void wait_for_others(struct m *self) {
    for (struct m *m = NULL; (m = m_get_next(m));)
        if (m != self)
            remote_call_wait(&m->remote_calls.broadcast, NO_DEADLINE);
}

void remote_call_run_on_others(struct m *self, remote_function *function, void *argument) {
    submit_to_others(self, function, argument);
    wait_for_others(self);
}

static void stop_in_handler(struct m *m, void *argument) {
    (void)m, (void)argument;
    if (!--world.running_count)
        SYS(futex, &world.running_count, FUTEX_WAKE_PRIVATE, 1);
    while (world.is_stopped)
        wait_while_equal(&world.is_stopped, true, NO_DEADLINE);
}

void m_stop_others(struct m *self) {
    m_table_lock();
    world.is_stopped = true;
    for (struct m *m = NULL; (m = m_get_next(m));)
        world.running_count += m != self;
    submit_to_others(self, stop_in_handler, NULL);
    int64_t interval_ns = FIRST_RESEND_INTERVAL_NS;
    for (uint32_t count; (count = world.running_count);)
        if (!wait_for_ipi_effect(&world.running_count, count, &interval_ns))
            for (struct m *m = NULL; (m = m_get_next(m));)
                ipi_resend(m);
}

void m_resume_others(struct m *self) {
    store_and_wake(&world.is_stopped, false);
    wait_for_others(self);
    m_table_unlock();
}

static void exit_in_handler(struct m *m, void *argument) {
    (void)m, (void)argument;
    SYS(exit, 0);
}

void m_exit_others(struct m *self) {
    m_table_lock();
    ipi_drain_and_set_state(self, M_STATE_DEAD);
    submit_to_others(self, exit_in_handler, NULL);
    for (struct m *m = m_table.all; m; m = m->next) {
        if (m == self)
            continue;
        m_wait_until_reaped(m);
        if (m->role != M_DEAD)
            list_append(&m_table.dead, &m->dead_node);
    }
    m_table_unlock();
    m_trim();
}

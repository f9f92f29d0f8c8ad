#include "syscall_shims/process/seccomp.h"

#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/process/deactivate.h"
#include "syscall_shims/seccomp/filter.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/seccomp/m_start.h"
#include "syscall_shims/signals/actions.h"

enum { MAX_TSYNC_ATTEMPTS = 500 };

static PER_PROCESS struct lock update_lock;

// TSYNC fails if any kernel thread has a diverging filter. That may be an M which is exiting, so retry.
static long install_on_every_m(const struct seccomp_filter *filter) {
    const struct sock_fprog program = {filter->length, (struct sock_filter *)filter->code};
    bool returns_esrch = filter->flags & SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    long result = SYS(seccomp, SECCOMP_SET_MODE_FILTER, filter->flags, &program);
    for (unsigned round_count = 0;
         round_count < MAX_TSYNC_ATTEMPTS && (returns_esrch ? result == -ESRCH : result > 0);) {
        backoff(&round_count);
        result = SYS(seccomp, SECCOMP_SET_MODE_FILTER, filter->flags, &program);
    }
    if (returns_esrch ? result >= 0 : !result)
        seccomp_set_global_filter(filter);
    return result;
}

static long install_on_own_m(struct thread *t, struct seccomp_filter *filter) {
    if (!filter->allows_runtime)
        m_start_add_filter_prefix(filter);
    return seccomp_install_on_m(thread_get_m(t), filter);
}

// Copies of a filter would not share its listener, so every M gets the part that notifies. Each thread
// installs the rest before its next syscall.
static long install_with_shared_listener(struct seccomp_filter *filter) {
    struct seccomp_filter *listener_part = seccomp_filter_alloc();
    if (!listener_part)
        return -ENOMEM;
    long result =
        seccomp_filter_split_listener(filter, listener_part) ? install_on_every_m(listener_part) : -ESRCH;
    if (seccomp_get_process_filter() == listener_part) {
        m_start_add_filter_prefix(filter);
        seccomp_set_process_filter(filter);
    } else {
        seccomp_filter_free(listener_part);
    }
    return result;
}

static long install_for_all_threads(struct thread *t, struct seccomp_filter *filter) {
    ASSERT_LOCK_HELD(&update_lock);
    for (struct thread *other = NULL; (other = thread_get_next(other));) {
        lock_acquire(&other->lock, RANK_THREAD);
        bool has_diverged =
            other->is_alive && !seccomp_filter_has_ancestor(filter, seccomp_get_thread_filter(other));
        lock_release(&other->lock);
        if (has_diverged)
            return filter->flags & SECCOMP_FILTER_FLAG_TSYNC_ESRCH ? -ESRCH : other->tid;
    }
    if (filter->allows_runtime)
        return install_on_every_m(filter);
    if (filter->flags & SECCOMP_FILTER_FLAG_NEW_LISTENER)
        return install_with_shared_listener(filter);
    long result = install_on_own_m(t, filter);
    if (!result)
        seccomp_set_process_filter(filter);
    return result;
}

static _Noreturn void install_while_dormant(struct thread *t, struct seccomp_filter *filter) {
    // The signal mask is restored first, because the filter may forbid rt_sigprocmask.
    signal_set_kernel_mask(SIG_SETMASK, t->blocked_signals);
    long result = forward_nonblocking(t);
    if (result >= 0)
        seccomp_set_global_filter(filter);
    else
        seccomp_filter_free(filter);
    deactivate_resume(t, result);
}

long shim_seccomp(struct thread *t) {
    if (!seccomp_is_install_request(get_syscall_number(t), get_syscall_args(t)))
        return forward_nonblocking(t);
    long result = migrate_to_locked_m(t);
    if (result)
        return result;
    struct seccomp_filter *filter = thread_ensure_extra(t) ? seccomp_filter_alloc() : NULL;
    if (!filter)
        return migrate_finish_if_succeeded(t, 0, -ENOMEM);
    lock_acquire(&update_lock, RANK_SECCOMP_UPDATE);
    if (!seccomp_filter_copy_from_user(filter, get_syscall_number(t), get_syscall_args(t),
                                       seccomp_get_thread_filter(t))) {
        lock_release(&update_lock);
        seccomp_filter_free(filter);
        return migrate_finish_if_succeeded(t, 0, forward_nonblocking(t));
    }
    bool was_in_use = seccomp_is_in_use;
    seccomp_is_in_use = true;
    runtime_disable_optional_syscalls();
    if (deactivate_if_single_threaded(t, true))
        install_while_dormant(t, filter);

    bool is_tsync = filter->flags & SECCOMP_FILTER_FLAG_TSYNC;
    result = is_tsync ? install_for_all_threads(t, filter) : install_on_own_m(t, filter);
    bool is_on_this_m = m_get_shim_state(thread_get_m(t))->filter == filter;
    if (is_on_this_m) {
        t->extra->filter = filter;
    } else if (seccomp_get_process_filter() != filter) {
        seccomp_filter_free(filter);
        seccomp_is_in_use = was_in_use;
    }
    lock_release(&update_lock);
    migrate_finish(t, is_on_this_m ? LOCK_SECCOMP : 0);
    return result;
}

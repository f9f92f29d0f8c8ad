#include "syscall_shims/threads/clone_exit.h"

#include <sched.h>
#include <string.h>

#include "syscall_shims/core/hooks.h"
#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/futex/futex.h"
#include "syscall_shims/futex/robust.h"
#include "syscall_shims/memory/stack_pool.h"
#include "syscall_shims/memory/stack_usage.h"
#include "syscall_shims/seccomp/m_start.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/target.h"
#include "syscall_shims/threads/attached_state.h"
#include "syscall_shims/threads/thread_groups.h"
#include "syscall_shims/threads/tid.h"

#define OPTIONAL_SHARING_FLAGS (CLONE_FS | CLONE_FILES | CLONE_SYSVSEM)
#define SUPPORTED_CLONE_FLAGS \
    (CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | OPTIONAL_SHARING_FLAGS | CLONE_SETTLS | CLONE_PARENT_SETTID | \
     CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | CLONE_PARENT | CLONE_DETACHED | CLONE_IO | CLONE_PTRACE | \
     CLONE_UNTRACED | CLONE_PIDFD | CSIGNAL)

// glibc's thread control block (TCB) contains the tid, and a copy of its own address besides the one that the
// ABI requires. The syscalls of a thread with another TLS layout, or with its parent's TLS, trap, and the
// SIGSYS handler finds the thread through its M.
static bool has_glibc_tcb(const struct clone_request *request) {
    enum { SELF_OFFSET = 16 };
    uint64_t self;
    return request->flags & CLONE_SETTLS && (uintptr_t)request->child_tid - request->tls < PAGE_BYTES &&
           user_load64((const void *)(request->tls + SELF_OFFSET), &self) && self == request->tls;
}

static void init_child_context(struct thread *t, struct thread *child, const struct clone_request *request) {
    struct context *context = &child->g.context;
    context_init_child(context, &t->g.context);
    if (request->stack_top)
        frame_set_sp(context_get_frame(context), request->stack_top);
    if (likely(has_glibc_tcb(request))) {
        *thread_get_tls_slot(request->tls) = child;
        stack_pool_record_tcb(request->tls);
        stack_usage_init(child);
        if (unlikely(!t->clear_tid && t == threads.main)) // no PR_GET_TID_ADDRESS
            t->clear_tid = (uint32_t *)(context_get_thread_pointer(context) +
                                        ((uintptr_t)request->child_tid - request->tls));
    } else if (request->flags & CLONE_SETTLS) {
        threads_note_foreign_tls();
    } else {
        context_save_control(&t->g.context);
        struct thread **shared_slot = thread_find_tls_slot(t);
        if (shared_slot)
            *shared_slot = NULL;
    }
    if (request->flags & CLONE_SETTLS)
        context_set_thread_pointer(context, request->tls);
}

static COLD bool inherit_extra(const struct thread_extra *extra, struct thread *child, uint32_t reasons) {
    if (!extra->has_name && !extra->filter && !(reasons & LOCK_MEMORY_POLICY) &&
        extra->timer_slack_ns <= UINT32_MAX)
        return true;
    struct thread_extra *child_extra = thread_ensure_extra(child);
    if (child_extra) {
        child_extra->has_name = extra->has_name;
        memcpy(child_extra->name, extra->name, sizeof child_extra->name);
        child_extra->filter = extra->filter;
        child_extra->memory_policy = extra->memory_policy;
        child_extra->timer_slack_ns = extra->timer_slack_ns;
    }
    return child_extra;
}

static COLD bool inherit_kernel_state(struct thread *t, struct thread *child, uint32_t reasons,
                                      uint64_t unshared_flags) {
    if (unshared_flags & CLONE_FILES) {
        reasons |= LOCK_OWN_FILES;
        fd_table_mark_all_shared();
    }
    return m_start_is_allowed(thread_get_m(t), M_CLONE_FLAGS & ~unshared_flags) &&
           g_lock_to_new_m(thread_get_m(t), &child->g, reasons | (unshared_flags ? LOCK_NAMESPACES : 0),
                           unshared_flags);
}

// A thread cannot be removed once it has an M, so this fails first wherever opening its pidfd would.
static COLD long check_pidfd_request(struct thread *t, const struct clone_request *request) {
    if (request->flags & CLONE_DETACHED ||
        (request->flags & CLONE_PARENT_SETTID && request->pidfd == request->parent_tid))
        return -EINVAL;
    long fd = tid_open_pidfd(t, m_get_tid(thread_get_m(t)));
    if (fd < 0)
        return fd;
    SYS(close, fd);
    return user_store32(request->pidfd, (uint32_t)-1) ? 0 : -EFAULT;
}

static COLD void store_pidfd(struct thread *t, struct thread *child, uint32_t *pidfd) {
    user_store32(pidfd, (uint32_t)MAX(tid_open_pidfd(t, m_get_tid(child->g.locked_m)), -1));
    if (thread_ensure_extra(child))
        child->extra->mirrors_mask = true;
    child->g.pending_work |= PENDING_SIGNAL; // which applies the mask
}

HOT_PATH long thread_clone(struct thread *t, const struct clone_request *request) {
    uint64_t flags = request->flags;
    if (unlikely(~flags & (CLONE_VM | CLONE_SIGHAND) || flags & ~(uint64_t)SUPPORTED_CLONE_FLAGS))
        return -EINVAL;
    uint32_t reasons = g_get_lock_reasons(&t->g) & LOCK_INHERITED;
    if (unlikely(reasons)) {
        if (!thread_is_on_locked_m(t))
            return SHIM_RESTART;
        thread_groups_prepare_clone(t);
        reasons = g_get_lock_reasons(&t->g) & LOCK_INHERITED;
    }
    if (unlikely(flags & CLONE_PIDFD)) {
        long error = check_pidfd_request(t, request);
        if (error)
            return error;
        reasons |= LOCK_OBSERVED;
    }
    struct m *m = thread_get_m(t);
    uint32_t max_count = load_relaxed(&threads.max_count);
    if (unlikely(max_count != UINT32_MAX) && threads_get_live_count() >= max_count)
        return -EAGAIN;
    struct thread *child = thread_alloc(m);
    if (unlikely(!child) && (!stack_pool_release_all() || !(child = thread_alloc(m))))
        return -EAGAIN;
    // CLONE_SYSVSEM is ignored, because a separate semaphore undo list would need a locked M.
    uint64_t unshared_flags = ~flags & (CLONE_FS | CLONE_FILES);
    const struct thread_extra *extra = load_relaxed(&t->extra);
    if (unlikely((extra && !inherit_extra(extra, child, reasons)) ||
                 ((reasons || unshared_flags) && !inherit_kernel_state(t, child, reasons, unshared_flags)))) {
        thread_free(m, child);
        return -EAGAIN;
    }

    init_child_context(t, child, request);
    int tid = child->tid;
    child->clear_tid = flags & CLONE_CHILD_CLEARTID ? request->child_tid : NULL;
    store_relaxed(&child->blocked_signals, load_relaxed(&t->blocked_signals));
    store_release(&child->is_alive, true);
    threads_count_creation(m);
    signal_note_unblocked(child, ~load_relaxed(&t->blocked_signals));
    if (flags & CLONE_PARENT_SETTID)
        user_store32(request->parent_tid, (uint32_t)tid);
    if (flags & CLONE_CHILD_SETTID)
        user_store32(request->child_tid, (uint32_t)tid);
    if (unlikely(flags & CLONE_PIDFD))
        store_pidfd(t, child, request->pidfd);
    g_start(m, &child->g);
    return tid;
}

HOT_PATH long thread_exit(struct thread *t, int status) {
    struct m *m = thread_get_m(t);
    robust_release_all(t);

    lock_acquire(&t->lock, RANK_THREAD);
    if (unlikely(t->g.locked_m && !thread_is_on_locked_m(t))) {
        lock_release(&t->lock);
        return SHIM_RESTART;
    }
    struct thread_extra *extra = load_relaxed(&t->extra);
    store_relaxed(&t->is_alive, false);
    if (unlikely(extra))
        signal_discard_pending(t);
    store_relaxed(&t->extra, NULL);
    lock_release(&t->lock);
    if (unlikely(extra)) {
        if (extra->has_name)
            trace_record_name(m, &t->g, extra->name);
        attached_state_detach(m, true);
        heap_free(extra, sizeof *extra);
    }
    if (unlikely(threads_count_exit(m)))
        process_exit(status);
    signal_retarget_if_pending(m, UINT64_MAX); // one may have been routed here while it was being blocked

    // After the store to `clear_tid`, another thread may free this thread's stack and TCB.
    uint32_t *clear_tid = t->clear_tid;
    g_exit(&t->g);
    if (clear_tid && user_store32(clear_tid, 0))
        futex_wake_one(m, clear_tid);
    return SHIM_SWITCHED;
}

long shim_exit(struct thread *t) {
    return thread_exit(t, (int)get_syscall_args(t)[0]);
}

long shim_set_tid_address(struct thread *t) {
    t->clear_tid = (uint32_t *)get_syscall_args(t)[0];
    return t->tid;
}

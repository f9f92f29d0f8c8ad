#include "syscall_shims/process/fork.h"

#include <linux/sched.h>
#include <sys/prctl.h>

#include "syscall_shims/core/call_site.h"
#include "syscall_shims/core/hooks.h"
#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/futex/kernel_mode.h"
#include "syscall_shims/futex/vfork_futex.h"
#include "syscall_shims/memory/stack_pool.h"
#include "syscall_shims/process/children.h"
#include "syscall_shims/process/deactivate.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/child_owner.h"
#include "syscall_shims/signals/pending.h"

enum { VFORK_STACK_BYTES = 24 << 10 };

// The state with which a child resumes the program. A CLONE_VM child must modify no other state of goro's.
struct child_state {
    struct g g;
    const struct thread *parent;
    uint64_t flags, mask;
    struct thread **parent_slot; // may be NULL
    bool has_cleared_actions;    // goro has added CLONE_CLEAR_SIGHAND to `flags`
    bool has_name;               // the M that it is forked from has the thread's name
    bool has_internal_fds;       // it gets a copy of the descriptor table that has goro's descriptors
    bool needs_atomic_resume;    // a signal handler could otherwise run on the M's stack
    _Atomic bool is_copied;
};

// Flattened, because a fork child takes a page fault for each part of the library's code that it runs.
__attribute__((flatten)) static void start_child(void *argument) {
    struct child_state *shared = argument;
    struct child_state child_state = *shared;
    uint64_t flags = child_state.flags;
    if (flags & CLONE_CLEAR_SIGHAND)
        actions_install_native(actions_get_ignored_intercepted());
    else if (child_state.has_cleared_actions)
        actions_install_native(actions_get_customized_set());
    else if (!(flags & CLONE_SIGHAND))
        actions_restore_native();
    deactivate_restore_signal_stack(child_state.parent, (flags & (CLONE_VM | CLONE_VFORK)) != CLONE_VM);
    if (!child_state.has_name)
        SYS(prctl, PR_SET_NAME, thread_get_name(child_state.parent));
    if (!(flags & CLONE_VM)) {
        if (child_state.has_internal_fds)
            internal_fd_close_inherited();
        if (child_state.parent_slot)
            *child_state.parent_slot = NULL;
        seccomp_keep_thread_filter(child_state.parent);
        shims_are_running = false;
        shims_hooks.resume_patching();
    }
    shared->is_copied = true;
    if (child_state.needs_atomic_resume)
        context_resume_with_mask(&child_state.g.context, child_state.mask);
    signal_set_kernel_mask(SIG_SETMASK, child_state.mask);
    context_resume_here(&child_state.g);
}

// Whether the child has fewer actions to restore if clone3 resets them all. This applies only to flags that
// clone and clone3 treat alike.
static bool should_clear_actions(const struct thread *t, uint64_t flags) {
    uint64_t other_flags =
        flags & ~(uint64_t)(CLONE_VM | CLONE_VFORK | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID);
    if (other_flags != (get_syscall_number(t) == __NR_clone3 ? 0 : SIGCHLD) ||
        !seccomp_allows_optional_syscalls())
        return false;
    uint64_t customized = actions_get_customized_set();
    uint64_t replaced = actions_get_handled_set() | INTERCEPTED_SIGNALS;
    for (; customized && replaced; customized &= customized - 1)
        replaced &= replaced - 1;
    return replaced;
}

// `stack_top` is the stack for start_child, or 0 for the child's copy of the current stack.
static long call_clone(struct thread *t, const struct clone_request *request, struct clone_args *clone3_args,
                       struct child_state *child_state, uintptr_t stack_top) {
    struct syscall_args args = copy_syscall_args(t);
    long number = get_syscall_number(t) == __NR_vfork ? __NR_clone : get_syscall_number(t);
    if (child_state->has_cleared_actions) {
        if (number != __NR_clone3)
            *clone3_args = (struct clone_args){.flags = request->flags & ~(uint64_t)CSIGNAL,
                                               .child_tid = (uintptr_t)args.values[3],
                                               .exit_signal = SIGCHLD};
        clone3_args->flags |= CLONE_CLEAR_SIGHAND;
        number = __NR_clone3;
    }
    if (number == __NR_clone3) {
        clone3_args->stack_size = stack_top ? PAGE_BYTES : 0;
        clone3_args->stack = stack_top - clone3_args->stack_size;
        args = (struct syscall_args){{(long)clone3_args, sizeof *clone3_args}};
    } else {
        args.values[0] = (long)request->flags;
        args.values[1] = (long)stack_top;
    }
    long pid = sys_clone(number, args.values, start_child, child_state);
    for (unsigned round_count = 0;
         pid > 0 && (request->flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM && !child_state->is_copied;)
        backoff(&round_count);
    return pid;
}

// Whether start_child runs on the stack that the program gave to clone, and not on the M's or a copy of it.
static bool starts_on_own_stack(const struct clone_request *request) {
    return (request->flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM && request->stack_top;
}

// The buffer in this frame is the child's stack while the parent is suspended.
static NOINLINE long call_clone_vm(struct thread *t, const struct clone_request *request,
                                   struct clone_args *clone3_args, struct child_state *child_state) {
    char stack[VFORK_STACK_BYTES] __attribute__((aligned(16)));
    return call_clone(t, request, clone3_args, child_state,
                      starts_on_own_stack(request) ? stack_skip_red_zone(request->stack_top)
                                                   : (uintptr_t)stack + sizeof stack);
}

static void lock_inherited_state(void) {
    internal_fd_lock();
    lock_acquire(&actions_lock, RANK_SIGNAL_ACTIONS);
    shims_hooks.pause_patching();
}

static void unlock_inherited_state(void) {
    shims_hooks.resume_patching();
    lock_release(&actions_lock);
    internal_fd_unlock();
}

// libc exports no clone3 function, and itself creates a process with clone3 only in posix_spawn, whose child
// uses no futex.
static bool may_share_futexes_in_vfork(const struct thread *t, uint64_t flags) {
    return flags & CLONE_VM && flags & CLONE_VFORK && threads_get_live_count() > 1 &&
           !(get_syscall_number(t) == __NR_clone3 && call_site_is_libc(t));
}

NOINLINE long process_clone(struct thread *t, const struct clone_request *request,
                            struct clone_args *clone3_args) {
    long error = signal_interrupts_syscall(t) ? SHIM_RESTART : children_prepare_fork(t);
    if (error)
        return error;
    uint64_t flags = request->flags;
    context_save_control(&t->g.context);
    struct child_state child_state = {.parent = t,
                                      .flags = flags,
                                      .mask = t->blocked_signals,
                                      .parent_slot = thread_find_tls_slot(t),
                                      .has_cleared_actions = should_clear_actions(t, flags),
                                      .has_name = t == threads.main && thread_get_m(t) == m_get_first(),
                                      .has_internal_fds =
                                          !(flags & CLONE_FILES) && !thread_has_unshared_fds(t)};
    child_state.g.context = t->g.context;
    frame_set_result(context_get_frame(&child_state.g.context), 0);
    if (request->stack_top)
        frame_set_sp(context_get_frame(&child_state.g.context), request->stack_top);

    // A CLONE_VM child shares the TLS slot. While the slot is NULL, patched sites execute the syscall
    // instruction.
    struct thread **slot = child_state.parent_slot;
    bool clears_slot = flags & CLONE_VM && !(flags & CLONE_SETTLS) && slot;
    if (flags & CLONE_SETTLS)
        threads_note_foreign_tls();
    if (clears_slot)
        *slot = NULL;
    if ((flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM)
        kernel_mode_enter(t, KERNEL_MODE_SHARED_VM);
    bool has_vfork_futexes = may_share_futexes_in_vfork(t, flags);
    if (has_vfork_futexes)
        vfork_futex_begin();
    fd_table_mark_all_shared();
    if (flags & CLONE_FILES)
        fd_table_enable_verification();

    handoff_enter(&t->g, flags & CLONE_VFORK, get_syscall_number(t));
    if (!(flags & CLONE_VM))
        lock_inherited_state();
    child_state.needs_atomic_resume =
        actions_get_handled_set() & ~(t->blocked_signals | GLIBC_SIGNALS) && !starts_on_own_stack(request);
    uint64_t kernel_mask = signal_set_kernel_mask(SIG_SETMASK, UINT64_MAX);
    long pid = flags & CLONE_VM ? call_clone_vm(t, request, clone3_args, &child_state)
                                : call_clone(t, request, clone3_args, &child_state, 0);
    child_owner_end_fork(t, pid);
    signal_set_kernel_mask(SIG_SETMASK, kernel_mask);
    if (!(flags & CLONE_VM))
        unlock_inherited_state();
    handoff_exit(&t->g);
    if (has_vfork_futexes)
        vfork_futex_end(thread_get_m(t));
    if (clears_slot && (pid < 0 || flags & CLONE_VFORK))
        *slot = t;
    children_replace_pid(t, 0, (int)MAX(pid, 0));
    migrate_finish(t, 0);
    // The pool's free stacks count against the commit limit.
    return pid == -ENOMEM && stack_pool_release_all() ? SHIM_RESTART : pid;
}

#include "syscall_shims/process/deactivate.h"

#include <sys/prctl.h>

#include "syscall_shims/core/hooks.h"
#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/futex/kernel_mode.h"
#include "syscall_shims/memory/stack_pool.h"
#include "syscall_shims/process/user_dispatch.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/signal_calls/posix_timers.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/alt_stack.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/signal_export.h"
#include "syscall_shims/threads/timer_slack.h"

void deactivate_restore_signal_stack(const struct thread *t, bool with_signal_stack) {
    const stack_t stack = with_signal_stack ? alt_stack_get(t) : (stack_t){.ss_flags = SS_DISABLE};
    SYS(sigaltstack, &stack, NULL);
}

// The exit of a permanent M would send a child its parent-death signal, or cancel io_uring requests.
static bool has_other_permanent_m(void) {
    for (const struct m *m = m_get_next(NULL); m; m = m_get_next(m))
        if (m != m_get_first() && m_is_permanent(m))
            return true;
    return false;
}

bool deactivate_if_single_threaded(struct thread *t, bool is_required) {
    struct m *m = thread_get_m(t);
    if (t != threads.main || threads_get_live_count() != 1 || m_uses_syscall_proxy(m) ||
        posix_timers_exist() || user_dispatch_is_enabled(t) || signal_interrupts_syscall(t))
        return false;
    // Reactivation would not know of a CLONE_VM child that is still running.
    if (!is_required && kernel_mode.reason == KERNEL_MODE_SHARED_VM)
        return false;
    if (!is_required && (has_other_permanent_m() || shims_hooks.is_reporting()))
        return false;
    context_save_control(&t->g.context);
    struct thread **slot = thread_find_tls_slot(t);
    shims_hooks.before_exit();
    stack_pool_release_all();
    // The other Ms exit at an arbitrary instruction, so first acquire every lock that is needed below.
    signal_export_begin(t, UINT32_MAX, &(struct signal_export){0});
    internal_fd_lock();
    lock_acquire(&actions_lock, RANK_SIGNAL_ACTIONS);
    m_exit_others(m);
    sysmon_delete_timer();
    cpu_sampler_stop();
    signal_set_kernel_mask(SIG_SETMASK, UINT64_MAX);
    for (siginfo_t info; signal_buffer_pop(UINT64_MAX, &info);) // those that arrived after the check above
        signal_queue_on_current_m(&info);
    SYS(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF);
    if (!thread_has_unshared_fds(t))
        internal_fd_close_inherited();
    actions_restore_native();
    deactivate_restore_signal_stack(t, true);
    SYS(prctl, PR_SET_NAME, thread_get_name(t));
    SYS(prctl, PR_SET_TIMERSLACK, timer_slack_get(t));
    if (slot)
        *slot = NULL;
    seccomp_keep_thread_filter(t);
    shims_are_running = false;
    return true;
}

// The mask and the registers are restored together, so that no handler runs on the M's stack.
void deactivate_restore_mask_and_resume(struct thread *t, long result) {
    frame_set_result(thread_get_frame(t), result);
    context_resume_with_mask(&t->g.context, t->blocked_signals);
}

void deactivate_resume(struct thread *t, long result) {
    frame_set_result(thread_get_frame(t), result);
    t->g.pending_work = 0;
    context_resume(&t->g);
}

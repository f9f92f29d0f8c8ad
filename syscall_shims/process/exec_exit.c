#include "syscall_shims/process/exec_exit.h"

#include <unistd.h>

#include "syscall_shims/core/hooks.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/signal_export.h"

// The new program inherits this M's signal state, so that is set to the thread's during the syscall.
long shim_exec(struct thread *t) {
    struct m *m = thread_get_m(t);
    if (sync_and_check_signals(t) || migrate_if_identity_differs(t))
        return SHIM_RESTART;
    // A PATH search makes many failing execve calls, so reports are written only for an executable file.
    if (shims_hooks.is_reporting() &&
        (get_syscall_number(t) != __NR_execve || !SYS(access, get_syscall_args(t)[0], X_OK)))
        shims_hooks.before_exit();
    handoff_enter(&t->g, false, get_syscall_number(t));
    struct signal_export export;
    signal_export_begin(t, UINT32_MAX, &export);

    // No other M may trap or fault while an intercepted signal's action is SIG_IGN.
    uint64_t ignored = actions_get_ignored_intercepted();
    if (ignored)
        m_stop_others(m);
    ipi_suspend(m);
    actions_install_native(ignored);
    signal_set_kernel_mask(SIG_SETMASK, t->blocked_signals);

    long error = forward_nonblocking(t);

    signal_set_kernel_mask(SIG_SETMASK, ~SIGNAL_BIT(IPI_SIGNAL));
    actions_reinstall(ignored);
    if (ignored)
        m_resume_others(m);
    ipi_resume(m);
    signal_export_end(t, &export);
    handoff_exit(&t->g);
    migrate_finish(t, 0);
    return error;
}

long shim_exit_group(struct thread *t) {
    if (sync_and_check_signals(t))
        return SHIM_RESTART;
    process_exit((int)get_syscall_args(t)[0]);
}

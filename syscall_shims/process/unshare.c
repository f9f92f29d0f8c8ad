#include "syscall_shims/process/unshare.h"

#include <linux/close_range.h>
#include <sched.h>

#include "syscall_shims/fd/close_dup.h"
#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/process/deactivate.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/signals/pending.h"

// Returns only if goro stays active.
static void forward_after_deactivation(struct thread *t, bool is_required) {
    if (deactivate_if_single_threaded(t, is_required))
        deactivate_restore_mask_and_resume(t, forward_nonblocking(t));
}

// The only thread deactivates goro, so that later threads are multiplexed in the new namespaces. It must do
// so if the kernel refuses the change because of the other Ms.
static long change_namespaces(struct thread *t, long number, const long arg[6], bool unshares_files) {
    long result = migrate_to_locked_m(t);
    if (result)
        return result;
    forward_after_deactivation(t, false);
    // Joining a mount namespace needs a file system context that no other M shares.
    if (number == __NR_setns && threads_get_live_count() == 1 && seccomp_allows_optional_syscalls() &&
        !SYS(unshare, CLONE_FS))
        g_lock_to_m(thread_get_m(t), &t->g, LOCK_NAMESPACES);
    unshares_files &= !thread_has_unshared_fds(t);
    if (unshares_files)
        internal_fd_lock();
    result = forward_syscall(t, CALL_UNINTERRUPTIBLE, number, arg);
    if (unshares_files) {
        if (!result)
            internal_fd_close_inherited();
        fd_table_mark_all_shared();
        internal_fd_unlock();
    }
    if (result == -EINVAL || result == -EUSERS) {
        forward_after_deactivation(t, true);
        if (signal_interrupts_syscall(t)) // which prevents a deactivation
            result = SHIM_RESTART;
    }
    return migrate_finish_if_succeeded(t, LOCK_NAMESPACES | (unshares_files ? LOCK_OWN_FILES : 0), result);
}

static long unshare_resources(struct thread *t, long flags) {
    return flags ? change_namespaces(t, __NR_unshare, (const long[6]){flags}, flags & CLONE_FILES)
                 : SYS(unshare, 0);
}

long shim_unshare(struct thread *t) {
    return unshare_resources(t, get_syscall_args(t)[0]);
}

long shim_setns(struct thread *t) {
    return change_namespaces(t, __NR_setns, get_syscall_args(t), false);
}

long shim_close_range(struct thread *t) {
    const long *arg = get_syscall_args(t);
    bool unshares_files = (unsigned)arg[2] & CLOSE_RANGE_UNSHARE && (unsigned)arg[0] <= (unsigned)arg[1];
    long error = unshares_files ? unshare_resources(t, CLONE_FILES) : 0;
    return error ? error : fd_close_range(t);
}

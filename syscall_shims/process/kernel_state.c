#include "syscall_shims/process/kernel_state.h"

#include <linux/keyctl.h>

#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/process/deactivate.h"

long shim_landlock_restrict_self(struct thread *t) {
    long result = migrate_to_locked_m(t);
    // For the only thread, deactivate: every M of the next activation then inherits the Landlock domain.
    if (!result && deactivate_if_single_threaded(t, false))
        deactivate_restore_mask_and_resume(t, forward_nonblocking(t));
    return result ? result : forward_on_locked_m(t, LOCK_CREDENTIALS, get_syscall_args(t));
}

long shim_ptrace(struct thread *t) {
    return forward_on_locked_m(t, LOCK_OBSERVED, get_syscall_args(t));
}

long shim_personality(struct thread *t) {
    uint32_t requested = (uint32_t)get_syscall_args(t)[0];
    return requested == UINT32_MAX || requested == SYS(personality, UINT32_MAX) ? forward_nonblocking(t)
                                                                                : forward_and_lock(t);
}

// add_key, request_key and keyctl. A reference to the thread or process keyring may create it, which changes
// only the calling kernel thread's credentials.
long shim_keyring(struct thread *t) {
    const long *arg = get_syscall_args(t);
    int command = get_syscall_number(t) == __NR_keyctl ? (int)arg[0] : -1;
    bool changes_credentials = command == KEYCTL_JOIN_SESSION_KEYRING ||
                               command == KEYCTL_SET_REQKEY_KEYRING || command == KEYCTL_ASSUME_AUTHORITY;
    for (int i = 1; i < 5; i++)
        changes_credentials |=
            (int)arg[i] == KEY_SPEC_THREAD_KEYRING || (int)arg[i] == KEY_SPEC_PROCESS_KEYRING;
    return changes_credentials ? forward_and_lock(t) : forward_may_block(t);
}

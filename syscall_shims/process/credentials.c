#include "syscall_shims/process/credentials.h"

#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>

#include "syscall_shims/core/call_site.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/process/deactivate.h"

struct credential_change {
    long number;
    const long *arg;
    long result;
    _Atomic bool has_failed;
};

// False for the M of a thread that has exited, and for any M that is not locked once every thread is.
static bool represents_live_thread(const struct m *m) {
    struct g *locked_g = m_get_locked_g(m);
    if (locked_g)
        return locked_g->locked_m == m && thread_from_g(locked_g)->is_alive;
    const struct thread *t = thread_get_next(NULL);
    while (t && t->g.locked_m)
        t = thread_get_next(t);
    return t;
}

static void repeat_syscall(struct m *m, void *argument) {
    struct credential_change *change = argument;
    if (sys_call_array(change->number, change->arg) != change->result && represents_live_thread(m))
        change->has_failed = true;
}

// glibc also aborts if a set*id call fails on some threads only, since those would keep their privileges.
static long call_abort(struct thread *t) {
    frame_push_call(thread_get_frame(t), abort);
    return SHIM_NO_RESULT;
}

static long change_on_all_ms(struct thread *t, const long arg[6]) {
    struct credential_change change = {.number = get_syscall_number(t), .arg = arg};
    handoff_enter(&t->g, false, get_syscall_number(t));
    m_table_lock();
    change.result = sys_call_array(change.number, arg);
    if (!sys_failed(change.result))
        remote_call_run_on_others(thread_get_m(t), repeat_syscall, &change);
    m_table_unlock();
    handoff_exit(&t->g);
    threads_update_limit();
    return change.has_failed ? call_abort(t) : change.result;
}

// A change by the only thread applies to every M: later threads inherit it, and no M may have more
// privileges.
long credentials_change(struct thread *t, uint32_t reasons, const long arg[6]) {
    bool is_only_thread = threads_get_live_count() == 1 &&
                          !(g_get_lock_reasons(&t->g) & (LOCK_CREDENTIALS | LOCK_NAMESPACES | LOCK_SECCOMP));
    return is_only_thread ? change_on_all_ms(t, arg) : forward_on_locked_m(t, reasons, arg);
}

// glibc makes this syscall on one thread only, because the signal shims do not deliver its SIGSETXID.
long shim_set_ids(struct thread *t) {
    if (!call_site_is_libc(t))
        return credentials_change(t, LOCK_CREDENTIALS, get_syscall_args(t));
    // The other Ms may lack a privilege that the last thread has.
    if (g_get_lock_reasons(&t->g) & LOCK_CREDENTIALS && thread_is_on_locked_m(t) &&
        deactivate_if_single_threaded(t, true))
        deactivate_restore_mask_and_resume(t, forward_nonblocking(t));
    return change_on_all_ms(t, get_syscall_args(t));
}

// An invalid id changes nothing and returns the current id.
long shim_set_fs_id(struct thread *t) {
    uint32_t requested = (uint32_t)get_syscall_args(t)[0];
    long current = sys_call(get_syscall_number(t), UINT32_MAX, 0, 0, 0, 0, 0);
    return requested == UINT32_MAX || requested == current
               ? current
               : credentials_change(t, LOCK_CREDENTIALS, get_syscall_args(t));
}

static bool equals_current_capabilities(const struct __user_cap_header_struct *header, long address) {
    struct __user_cap_data_struct requested[_LINUX_CAPABILITY_U32S_3];
    struct __user_cap_data_struct current[_LINUX_CAPABILITY_U32S_3];
    return header->version == _LINUX_CAPABILITY_VERSION_3 && user_read(&requested, address) &&
           !SYS(capget, header, current) && !memcmp(requested, current, sizeof requested);
}

long shim_capset(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    struct __user_cap_header_struct header = {0};
    if (user_read(&header, args.values[0]) && header.pid == t->tid) {
        header.pid = 0;
        args.values[0] = (long)&header;
    }
    return equals_current_capabilities(&header, args.values[1])
               ? sys_call_array(__NR_capset, args.values)
               : credentials_change(t, LOCK_CREDENTIALS, args.values);
}

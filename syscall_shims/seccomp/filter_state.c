#include "syscall_shims/seccomp/filter_state.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/prctl.h>

// Not PER_PROCESS, because a fork child inherits the filters.
_Atomic bool seccomp_is_in_use;
static STARTUP_DATA const struct seccomp_filter *_Atomic global_filter, *_Atomic process_filter;
static bool has_unknown_filter;   // the program installed one that could not be copied
static bool has_inherited_filter; // from before exec

static const struct seccomp_filter *select_newer_filter(const struct seccomp_filter *private_filter,
                                                        const struct seccomp_filter *common_filter) {
    return private_filter && (private_filter == common_filter ||
                              !seccomp_filter_has_ancestor(common_filter, private_filter))
               ? private_filter
               : common_filter;
}

const struct seccomp_filter *seccomp_get_thread_filter(const struct thread *t) {
    const struct thread_extra *extra = t->extra;
    return select_newer_filter(extra ? extra->filter : NULL, process_filter);
}

const struct seccomp_filter *seccomp_get_m_filter(const struct m *m) {
    return select_newer_filter(m_get_shim_state(m)->filter, global_filter);
}

// goro makes exit_group only for the program, so a supervisor may always see it. A new child
// process restores its native state through calls that no proxy can make.
bool seccomp_allows_on_m(const struct m *m, long number, const long arg[6]) {
    uint32_t action = seccomp_filter_evaluate(seccomp_get_m_filter(m), number, arg, (uintptr_t)sys_sigreturn);
    return seccomp_action_allows(action) || (seccomp_action_is_supervised(action) &&
                                             (number + 1 == m_get_shim_state(m)->supervised_call ||
                                              number == __NR_exit_group || m_get_shim_state(m)->forking_tid));
}

static void enable_syscall_proxy(struct m *m, const struct seccomp_filter *filter) {
    const long wake[6] = {(long)m, FUTEX_WAKE_PRIVATE, INT32_MAX};
    syscall_proxy_enable(
        m, seccomp_allows_on_m,
        seccomp_action_allows(seccomp_filter_evaluate(filter, __NR_futex, wake, (uintptr_t)sys_sigreturn)));
}

void seccomp_set_supervised_call(struct m *m, long number) {
    m_get_shim_state(m)->supervised_call = (uint32_t)(number + 1);
    if (number != NO_SUPERVISED_CALL && !m_uses_syscall_proxy(m))
        enable_syscall_proxy(m, seccomp_get_m_filter(m));
}

long seccomp_install_on_m(struct m *m, const struct seccomp_filter *filter) {
    if (filter->is_strict)
        clock_disable_vdso();
    if (!filter->allows_runtime)
        enable_syscall_proxy(m, filter);
    long result = seccomp_filter_install(filter);
    if (result >= 0)
        m_get_shim_state(m)->filter = filter;
    else if (filter->previous && !filter->previous->allows_runtime)
        enable_syscall_proxy(m, filter->previous);
    else
        syscall_proxy_disable(m);
    return result;
}

const struct seccomp_filter *seccomp_get_process_filter(void) {
    return process_filter;
}

void seccomp_set_process_filter(const struct seccomp_filter *filter) {
    process_filter = filter;
}

void seccomp_set_global_filter(const struct seccomp_filter *filter) {
    global_filter = process_filter = filter;
}

static bool allows_filter_allocation(void) {
    const long mapping[6] = {0, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK,
                             -1};
    return !has_unknown_filter &&
           seccomp_action_allows(seccomp_filter_evaluate(process_filter, __NR_mmap, mapping, 0));
}

// The storage is allocated first, because the new filter may forbid mmap. The program is copied last, because
// no fault handler is installed and only success proves that its address is valid.
long seccomp_install_while_dormant(long number, const long arg[6], long (*call)(long number, ...)) {
    static struct seccomp_filter *unused_filter;
    struct seccomp_filter *filter = __atomic_exchange_n(&unused_filter, NULL, __ATOMIC_SEQ_CST);
    if (!filter && allows_filter_allocation())
        filter = seccomp_filter_alloc();
    long result = call(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
    if (result < 0) {
        __atomic_store_n(&unused_filter, filter, __ATOMIC_SEQ_CST);
        return result;
    }
    if (filter && seccomp_filter_copy_from_user(filter, number, arg, process_filter))
        seccomp_set_global_filter(filter);
    else
        has_unknown_filter = true;
    seccomp_is_in_use = true;
    return result;
}

void seccomp_detect_inherited_filter(void) {
    has_inherited_filter = !seccomp_is_in_use && SYS(prctl, PR_GET_SECCOMP) > 0;
}

bool seccomp_allows_optional_syscalls(void) {
    return !load_relaxed(&seccomp_is_in_use) && !has_inherited_filter;
}

bool seccomp_allows_runtime(void) {
    const struct seccomp_filter *filter = process_filter;
    return !has_unknown_filter && (!filter || filter->allows_runtime);
}

bool seccomp_allows_stderr_write(void) {
    return seccomp_action_allows(seccomp_filter_evaluate(process_filter, __NR_write, (const long[6]){2}, 0));
}

bool seccomp_allows_on_every_m(long number) {
    return seccomp_action_allows(seccomp_filter_evaluate(global_filter, number, (const long[6]){0}, 0));
}

void seccomp_keep_thread_filter(const struct thread *t) {
    global_filter = process_filter = seccomp_get_thread_filter(t);
}

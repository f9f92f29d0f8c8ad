#include "syscall_shims/forward/signalfd.h"

#include "syscall_shims/forward/forward.h"
#include "syscall_shims/signals/signal_export.h"

// Returns the number of instances of a signal that the syscall could consume. A poll needs only one.
static uint32_t get_export_limit(struct thread *t) {
    enum { VECTORED_READ_LIMIT = 64 };
    if (get_syscall_number(t) == __NR_read)
        return (uint32_t)MIN((size_t)get_syscall_args(t)[2] / sizeof(siginfo_t) + 1, UINT32_MAX);
    return get_syscall_number(t) == __NR_readv || get_syscall_number(t) == __NR_preadv2 ? VECTORED_READ_LIMIT
                                                                                        : 1;
}

NOINLINE long forward_nonblocking_with_signals(struct thread *t, long number, const long arg[6]) {
    if (likely(!signal_export_is_needed(t)))
        return sys_call_array(number, arg);
    struct signal_export export;
    signal_export_begin(t, get_export_limit(t), &export);
    long result = sys_call_array(number, arg);
    signal_export_end(t, &export);
    return result;
}

long forward_once_with_signals(struct thread *t, enum call_flags flags, long number, const long arg[6]) {
    struct thread_extra *extra = thread_ensure_extra(t);
    if (extra)
        extra->is_polling_in_kernel = true;
    bool needs_export = signal_export_is_needed(t);
    struct signal_export export;
    if (needs_export)
        signal_export_begin(t, get_export_limit(t), &export);
    long result;
    bool is_final = forward_syscall_once(t, flags, number, arg, &result);
    if (needs_export)
        signal_export_end(t, &export);
    if (extra)
        store_relaxed(&extra->is_polling_in_kernel, false);
    return is_final ? result : SHIM_CONTINUE;
}

// Wrappers for syscall and prctl, which record the state that the program sets up while goro is
// dormant, and pass on the futex wake-ups of a vfork child.
#include "preload/entry/syscall_entry.h"
#include "preload/loader/dormant_state.h"
#include "preload/loader/real_functions.h"
#include "syscall_shims/core/hooks.h"
#include "syscall_shims/futex/vfork_futex.h"

static bool must_record(long number, long arg0) {
    return unlikely(!shims_are_running) && dormant_state_is_affected_by(number, arg0);
}

static NOINLINE long call_futex_outside_g(const long arg[6]) {
    long woken_count = vfork_futex_wake_from_child(arg);
    if (woken_count && woken_count >= (int)arg[2])
        return woken_count;
    long result = REAL(syscall)(__NR_futex, arg[0], arg[1], arg[2] - woken_count, arg[3], arg[4], arg[5]);
    return woken_count ? woken_count + MAX(result, 0) : result;
}

// libc declares these as variadic. The assembler names allow definitions with fixed parameters.
long wrap_syscall(long number, long arg0, long arg1, long arg2, long arg3, long arg4,
                  long arg5) __asm__("syscall");
int wrap_prctl(int option, long arg0, long arg1, long arg2, long arg3) __asm__("prctl");

EXPORT long wrap_syscall(long number, long arg0, long arg1, long arg2, long arg3, long arg4, long arg5) {
    if (must_record(number, arg0))
        return dormant_state_call_and_record(number, (const long[6]){arg0, arg1, arg2, arg3, arg4, arg5},
                                             REAL(syscall));
    if (number == __NR_futex && unlikely(load_relaxed(&threads_have_foreign_tls) || !entry_current_thread) &&
        shims_are_running)
        return call_futex_outside_g((const long[6]){arg0, arg1, arg2, arg3, arg4, arg5});
    return REAL(syscall)(number, arg0, arg1, arg2, arg3, arg4, arg5);
}

EXPORT int wrap_prctl(int option, long arg0, long arg1, long arg2, long arg3) {
    if (must_record(__NR_prctl, option))
        return (int)dormant_state_call_and_record(__NR_prctl, (const long[6]){option, arg0, arg1, arg2, arg3},
                                                  REAL(syscall));
    return REAL(prctl)(option, arg0, arg1, arg2, arg3);
}

#include "preload/loader/dormant_state.h"

#include <linux/perf_event.h>
#include <sys/prctl.h>

#include "syscall_shims/seccomp/filter_state.h"

struct dormant_state dormant_state;

bool dormant_state_is_affected_by(long number, long arg0) {
    if (number == __NR_prctl)
        return (int)arg0 == PR_SET_SECCOMP || (int)arg0 == PR_SET_SYSCALL_USER_DISPATCH ||
               (int)arg0 == PR_SET_TSC;
    return number == __NR_seccomp || number == __NR_perf_event_open;
}

// An inherited event measures every M, and so the sum of the threads, as it does natively.
static bool measures_caller_alone(const long arg[6], long (*call)(long number, ...)) {
    const struct perf_event_attr *attributes = (const struct perf_event_attr *)arg[0];
    int tid = (int)arg[1];
    return !attributes->inherit && !(arg[4] & (long)PERF_FLAG_PID_CGROUP) &&
           (!tid || (tid > 0 && seccomp_allows_runtime() && tid == call(__NR_getpid)));
}

COLD long dormant_state_call_and_record(long number, const long arg[6], long (*call)(long number, ...)) {
    int option = number == __NR_prctl ? (int)arg[0] : 0;
    if ((number == __NR_seccomp || option == PR_SET_SECCOMP) && seccomp_is_install_request(number, arg))
        return seccomp_install_while_dormant(number, arg, call);
    long result = call(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
    if (result < 0)
        return result;
    if (option == PR_SET_SYSCALL_USER_DISPATCH) {
        dormant_state.has_user_dispatch = arg[1] != PR_SYS_DISPATCH_OFF;
        dormant_state.user_dispatch_selector = (const char *)arg[4];
    } else if (option == PR_SET_TSC) {
        dormant_state.has_disabled_tsc = (int)arg[1] == PR_TSC_SIGSEGV;
    } else if (number == __NR_perf_event_open) {
        dormant_state.has_perf_event |= measures_caller_alone(arg, call);
    }
    return result;
}

bool dormant_state_allows_stderr_write(void) {
    const char *selector = dormant_state.user_dispatch_selector;
    return seccomp_allows_stderr_write() &&
           (!dormant_state.has_user_dispatch || (selector && *selector == SYSCALL_DISPATCH_FILTER_ALLOW));
}

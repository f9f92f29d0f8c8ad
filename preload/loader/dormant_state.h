// Kernel state that the program gave its thread while goro was dormant, and that activation must respect. The
// kernel cannot report it, so the syscall and prctl wrappers record it.
#pragma once

#include <stdbool.h>

struct dormant_state {
    bool has_user_dispatch;
    const char *user_dispatch_selector;
    bool has_disabled_tsc; // so the vDSO's clocks fault
    bool has_perf_event;   // one that measures this thread alone
};
extern struct dormant_state dormant_state;

// Whether the syscall can change that state, or install a seccomp filter.
bool dormant_state_is_affected_by(long number, long arg0);

// Makes such a syscall through `call`, which behaves like libc's syscall(), and records its effect.
long dormant_state_call_and_record(long number, const long arg[6], long (*call)(long number, ...));

// Whether the program's seccomp filters and dispatch setting let goro write a message.
bool dormant_state_allows_stderr_write(void);

// What a goroutine is waiting for, derived from the arguments of its syscall.
#pragma once

#include "preload/inspect/output.h"
#include "preload/inspect/state_reader.h"
#include "preload/inspect/wait_kind.h"

struct wait_reason {
    long number; // of the syscall, or -1
    enum wait_kind kind;
    uintptr_t object;     // a descriptor, a descriptor count or an address, depending on `kind`
    int tid;              // the presumed mutex owner or joined thread
    int64_t elapsed_ns;   // -1 if unknown
    int64_t remaining_ns; // -1 if unknown, or NO_DEADLINE
};

struct wait_reason get_wait_reason(const struct goroutine *g);

// Whether only a futex wake or a signal can end the wait.
bool wait_reason_is_untimed_futex(const struct wait_reason *wait);

// `is_live` returns whether a number is the tid of a live goroutine.
void wait_reason_write(struct output *out, const struct wait_reason *wait, bool (*is_live)(int tid));

// The same without the leading ": ", and without the address of a mutex.
void wait_reason_write_brief(struct output *out, const struct wait_reason *wait, bool (*is_live)(int tid));

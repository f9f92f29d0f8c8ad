// Copies of the program's seccomp filters, and a BPF interpreter that evaluates them.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include "runtime/runtime.h"

// One filter of a chain. Once installed it is never freed or changed.
struct seccomp_filter {
    const struct seccomp_filter *previous;
    long number;         // of the call that installed it: prctl or seccomp
    unsigned flags;      // SECCOMP_FILTER_FLAG_*
    bool is_strict;      // represents SECCOMP_MODE_STRICT
    bool allows_runtime; // the chain allows every syscall that goro requires
    uint16_t length;
    struct sock_filter code[];
};

// Whether a prctl(PR_SET_SECCOMP) or seccomp syscall installs a filter if it succeeds.
bool seccomp_is_install_request(long number, const long arg[6]);

// Fills `filter` from the arguments of such a syscall. Returns false if the kernel would reject them too.
bool seccomp_filter_copy_from_user(struct seccomp_filter *filter, long number, const long arg[6],
                                   const struct seccomp_filter *previous);

// Returns storage for a filter of any length, or NULL.
struct seccomp_filter *seccomp_filter_alloc(void);
void seccomp_filter_free(struct seccomp_filter *filter);

// The SECCOMP_RET_* value that the kernel would act on.
uint32_t seccomp_filter_evaluate(const struct seccomp_filter *filter, long number, const long arg[6],
                                 uintptr_t pc);

static inline bool seccomp_action_allows(uint32_t verdict) {
    return (verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ALLOW ||
           (verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_LOG;
}

// Whether a listener or a tracer decides.
static inline bool seccomp_action_is_supervised(uint32_t verdict) {
    return (verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_USER_NOTIF ||
           (verdict & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_TRACE;
}

// Moves the SECCOMP_RET_USER_NOTIF results of `filter` to `listener_part`, which becomes its predecessor. The
// two then act as `filter` did. Returns false, with `filter` unchanged, unless that part allows the runtime.
bool seccomp_filter_split_listener(struct seccomp_filter *filter, struct seccomp_filter *listener_part);

bool seccomp_filter_has_ancestor(const struct seccomp_filter *filter, const struct seccomp_filter *ancestor);

// Installs the filter on the calling kernel thread alone.
long seccomp_filter_install(const struct seccomp_filter *filter);

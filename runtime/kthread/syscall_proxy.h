// The syscall proxy; runtime.h describes it.
#pragma once

#include "runtime/kthread/m.h"

// Names the spawner that makes the proxied calls.
void syscall_proxy_init(struct m *spawner);

// Whether the M's seccomp filter lets it make this call itself.
bool syscall_proxy_allows_direct_call(const struct m *m, long number, const long arg[6]);

// When `spawner` must next check for requests without having been woken, or NO_DEADLINE.
int64_t syscall_proxy_get_poll_deadline(const struct m *spawner);

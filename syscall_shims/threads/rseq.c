#include "syscall_shims/threads/rseq.h"

#include <linux/rseq.h>

#include "syscall_shims/threads/attached_state.h"

long shim_rseq(struct thread *t) {
    const long *arg = get_syscall_args(t);
    struct attached_state *state = attached_state_ensure(t);
    if (!state)
        return -ENOMEM;
    long result = sys_call_array(__NR_rseq, arg);
    if (!result)
        state->rseq = (struct rseq_registration){arg[2] & RSEQ_FLAG_UNREGISTER ? 0 : (uintptr_t)arg[0],
                                                 (uint32_t)arg[1], (uint32_t)arg[3]};
    return result;
}

bool rseq_adopt_main_registration(const struct rseq_registration *rseq) {
    struct attached_state *state = attached_state_ensure(threads.main);
    if (state)
        state->rseq = *rseq;
    return state;
}

// Registering a kernel address fails with EINVAL if the thread has another area, and otherwise with EFAULT.
void rseq_adopt_unknown_registration(void) {
    if (SYS(rseq, -(long)PAGE_BYTES, MIN_RSEQ_AREA_BYTES, 0, 0) == -EINVAL)
        g_lock_to_m(thread_get_m(threads.main), &threads.main->g, LOCK_OBSERVED);
}

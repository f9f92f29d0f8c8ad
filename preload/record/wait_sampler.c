#include "preload/record/wait_sampler.h"

#include <linux/futex.h>
#include <sys/uio.h>

#include "preload/inspect/wait_kind.h"
#include "preload/record/accounts.h"

// A syscall may be using the CPU. Asking the kernel is slow, so it is done once per call.
static bool is_blocked(struct profile_buffer *profile, const struct thread *t) {
    struct m *m = thread_get_m(t);
    if (!m)
        return g_is_waiting(&t->g);
    return m_is_in_syscall(m) && (account_get_own_ns(profile, t) || m_is_blocked(m));
}

// sysmon cannot recover from a fault, so it lets the kernel read the program's memory.
static int read_owner_tid(uintptr_t address) {
    uint32_t owner = 0;
    const struct iovec local = {&owner, sizeof owner}, remote = {(void *)address, sizeof owner};
    SYS(process_vm_readv, sysmon_get_tid(), &local, 1, &remote, 1, 0);
    return (int)(owner & FUTEX_TID_MASK);
}

// The lock of the previous waiter, since most waiters have the same one.
struct owner_cache {
    uintptr_t address;
    int tid;
};

static void charge_holder(struct profile_buffer *profile, const struct thread *waiter,
                          const struct charge *waiter_charge, struct owner_cache *cache) {
    uintptr_t address = wait_get_owner_address(frame_get_arguments(thread_get_frame(waiter)));
    if (address != cache->address)
        *cache = (struct owner_cache){address, read_owner_tid(address)};
    struct thread *holder = thread_find_by_tid(cache->tid);
    const struct charge charge = {.holding_ns = waiter_charge->own_ns,
                                  .held_lock = waiter_charge->wait.object};
    if (holder && holder != waiter && account_add_charge(profile, holder, &charge))
        sysmon_interrupt_g(&holder->g);
}

void wait_sampler_charge_threads(struct profile_buffer *profile, enum recording_kind kind,
                                 int64_t weight_ns) {
    struct owner_cache cache = {0};
    for (struct thread *t = NULL; (t = thread_get_next(t));) {
        struct charge charge = {.own_ns = weight_ns};
        if (kind == RECORDING_SCHED) {
            if (!thread_get_m(t) && !g_is_waiting(&t->g))
                account_add_charge(profile, t, &charge);
            continue;
        }
        // The frame holds a syscall only while the thread waits, so the state is checked after reading it.
        charge.wait = wait_summarize(thread_get_frame(t));
        if ((kind == RECORDING_MUTEX && charge.wait.kind != WAIT_MUTEX) || !is_blocked(profile, t) ||
            frame_get_syscall_number(thread_get_frame(t)) != charge.wait.number)
            continue;
        account_add_charge(profile, t, &charge);
        if (kind == RECORDING_MUTEX)
            charge_holder(profile, t, &charge, &cache);
    }
}

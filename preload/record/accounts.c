#include "preload/record/accounts.h"

PER_PROCESS struct profile_buffer *_Atomic active_profile;

int64_t account_get_own_ns(struct profile_buffer *profile, const struct thread *t) {
    const struct account *account = &profile->accounts[t->g.slot];
    return account->tid == t->tid ? load_relaxed(&account->own_ns) : 0;
}

static void open_account(struct profile_buffer *profile, struct account *account, const struct thread *t) {
    // The slot's previous thread may have exited with a charge.
    profile->lost_ns += atomic_exchange(&account->own_ns, 0) + atomic_exchange(&account->holding_ns, 0);
    account->tid = t->tid;
    uint32_t limit = load_relaxed(&profile->slot_limit);
    while (limit <= t->g.slot && !compare_swap(&profile->slot_limit, &limit, t->g.slot + 1U)) {
    }
}

bool account_add_charge(struct profile_buffer *profile, struct thread *t, const struct charge *charge) {
    struct account *account = &profile->accounts[t->g.slot];
    if (account->tid != t->tid)
        open_account(profile, account, t);
    if (charge->own_ns) {
        account->wait = charge->wait;
        account->own_ns += charge->own_ns;
    }
    if (charge->holding_ns) {
        account->held_lock = charge->held_lock;
        account->holding_ns += charge->holding_ns;
    }
    return !(t->g.pending_work & PENDING_SAMPLE) &&
           !(atomic_fetch_or(&t->g.pending_work, PENDING_SAMPLE) & PENDING_SAMPLE);
}

struct charge account_take_charge(struct profile_buffer *profile, const struct thread *t) {
    struct account *account = &profile->accounts[t->g.slot];
    if (account->tid != t->tid)
        return (struct charge){0};
    account->sample_count++;
    struct charge charge = account_read(account);
    charge.own_ns = atomic_exchange(&account->own_ns, 0);
    charge.holding_ns = atomic_exchange(&account->holding_ns, 0);
    return charge;
}

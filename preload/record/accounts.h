// Charges time to threads, each of which then takes a stack sample; see struct account.
#pragma once

#include "preload/inspect/recording.h"

// The buffer of the profile that is being recorded, or NULL.
extern struct profile_buffer *_Atomic active_profile;

// Returns the time that the thread has been charged for its current stack, apart from holding a lock.
int64_t account_get_own_ns(struct profile_buffer *profile, const struct thread *t);

// Safe in a signal handler. Returns false if the thread already had a sample pending.
bool account_add_charge(struct profile_buffer *profile, struct thread *t, const struct charge *charge);

// Empties the account of the running thread.
struct charge account_take_charge(struct profile_buffer *profile, const struct thread *t);

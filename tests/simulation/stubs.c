// What the library's queues and timers import. With one thread and no chaos mode, none of it is called.
#include <stdlib.h>

#include "runtime/base/chaos.h"
#include "runtime/base/lock.h"

bool chaos_is_enabled;

void chaos_delay_at_random(void) {
    abort();
}

void lock_acquire_slow_path(struct lock *lock) {
    (void)lock;
    abort();
}

void lock_wake_sleeper(struct lock *lock) {
    (void)lock;
    abort();
}

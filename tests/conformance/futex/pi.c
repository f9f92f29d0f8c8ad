// A PI futex holds its owner's tid, and unlocking transfers it directly to a waiter. Signals do not end the
// wait. Unlocking by a non-owner fails with EPERM, a deadlock with EDEADLK, and a nonexistent owner with
// ESRCH.
#include "calls.h"

enum { LOCK = FUTEX_LOCK_PI_PRIVATE, TRYLOCK = FUTEX_TRYLOCK_PI_PRIVATE, UNLOCK = FUTEX_UNLOCK_PI_PRIVATE };
static atomic_uint words[2];

static int get_owner_tid(long index) {
    return (int)(words[index] & FUTEX_TID_MASK);
}

static long lock_and_unlock(long index) {
    REQUIRE(call_futex(&words[index], LOCK, 0) == 0 && get_owner_tid(index) == gettid());
    return call_futex(&words[index], UNLOCK, 0);
}

static long lock_both(long id) {
    REQUIRE(call_futex(&words[1], LOCK, 0) == 0);
    long result = call_futex(&words[0], LOCK, 0);
    REQUIRE(result == 0 ? call_futex(&words[0], UNLOCK, 0) == 0 : errno == EDEADLK);
    REQUIRE(call_futex(&words[1], UNLOCK, 0) == 0);
    return result;
}

static void run_non_owner(long id) {
    struct timespec deadline = make_deadline(CLOCK_REALTIME, 5);
    EXPECT_ERRNO(call_futex(words, UNLOCK, 0), EPERM);
    EXPECT_ERRNO(call_futex(words, TRYLOCK, 0), EAGAIN);
    EXPECT_ERRNO(syscall(SYS_futex, words, LOCK, 0, &deadline), ETIMEDOUT);
}

static void run_owner(long id) {
    REQUIRE(call_futex(words, TRYLOCK, 0) == 0 && (int)words[0] == gettid());
    EXPECT_ERRNO(call_futex(words, LOCK, 0), EDEADLK);
    struct call *call = START_BLOCKED_CALL(lock_and_unlock, 0);
    WAIT_UNTIL(words[0] & FUTEX_WAITERS, "FUTEX_WAITERS was not set");
    pthread_kill(call->thread, SIGUSR1);
    EXPECT_BLOCKED(call);
    run_threads(1, run_non_owner);
    REQUIRE(call_futex(words, UNLOCK, 0) == 0 && FINISH_CALL(call) == 0 && words[0] == 0);

    // The thread that completes the lock cycle gets EDEADLK.
    REQUIRE(call_futex(words, LOCK, 0) == 0);
    call = START_BLOCKED_CALL(lock_both, 0);
    WAIT_UNTIL(words[0] & FUTEX_WAITERS, "FUTEX_WAITERS was not set");
    long result = call_futex(&words[1], LOCK, 0);
    REQUIRE(result == 0 ? call_futex(&words[1], UNLOCK, 0) == 0 : errno == EDEADLK);
    REQUIRE(call_futex(words, UNLOCK, 0) == 0);
    REQUIRE(FINISH_CALL(call) + result < 0);

    words[0] = FUTEX_OWNER_DIED;
    REQUIRE(call_futex(words, LOCK, 0) == 0 && words[0] == (FUTEX_OWNER_DIED | (unsigned)gettid()));
    words[0] = FUTEX_TID_MASK;
    EXPECT_ERRNO(call_futex(words, LOCK, 0), ESRCH);
}

int main(void) {
    install_handler(SIGUSR1, noop_handler, 0);
    run_threads(1, run_owner);
}

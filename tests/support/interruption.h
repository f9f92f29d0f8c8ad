// Helpers for cases that check a blocked call while goro interrupts it. F_SETOWN_EX has no effect on a native
// thread's call, whereas goro locks the thread to a kernel thread and interrupts it each time.
#pragma once
#include "calls.h"

static inline void interrupt_call(const struct call *call) {
    int fds[2];
    REQUIRE(pipe(fds) == 0);
    // The thread may have exited.
    REQUIRE(fcntl(fds[0], F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, call->tid}) == 0 || errno == ESRCH);
    close_pair(fds);
}

// Interrupts `call` repeatedly, and fails if it returns meanwhile.
static inline void interrupt_blocked_call(struct call *call) {
    for (int round = 0; round < 3; round++) {
        interrupt_call(call);
        EXPECT_BLOCKED(call);
    }
}

// Interrupts `call` until it returns. Returns its result and sets errno.
static inline long interrupt_until_done(struct call *call) {
    for (long deadline = get_time_ms() + TIMEOUT_MS; !is_call_done(call); sleep_ms(2)) {
        CHECK(get_time_ms() < deadline, "a call with argument %ld did not return", call->arg);
        interrupt_call(call);
    }
    return FINISH_CALL(call);
}

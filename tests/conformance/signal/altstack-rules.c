// An alternate stack is used only by SA_ONSTACK handlers, holds nested frames and cannot be changed while in
// use. With SS_AUTODISARM it is disabled during the handler and restored afterwards.
#include "calls.h"
#include <limits.h>
#include <stdint.h>

enum { STACK_BYTES = 128 << 10, AUTODISARM = INT_MIN };
static __thread stack_t alternate_stack;
static __thread char *volatile outer_frame, *volatile inner_frame;

static int is_on_alternate_stack(const char *frame) {
    return (uintptr_t)frame - (uintptr_t)alternate_stack.ss_sp < STACK_BYTES;
}

static int get_stack_flags(void) {
    stack_t current;
    REQUIRE(sigaltstack(NULL, &current) == 0);
    return current.ss_flags;
}

static void handle_inner_signal(int sig, siginfo_t *info, void *context) {
    inner_frame = __builtin_frame_address(0);
}

static void handle_outer_signal(int sig, siginfo_t *info, void *context) {
    stack_t *saved = &((ucontext_t *)context)->uc_stack;
    outer_frame = __builtin_frame_address(0);
    CHECK(saved->ss_sp == alternate_stack.ss_sp && saved->ss_size == STACK_BYTES,
          "uc_stack is not the thread's alternate stack");
    sleep_ms(1);
    REQUIRE(get_stack_flags() == (alternate_stack.ss_flags ? SS_DISABLE : SS_ONSTACK));
    if (!alternate_stack.ss_flags)
        EXPECT_ERRNO(sigaltstack(&alternate_stack, NULL), EPERM);
    raise(SIGUSR2);
}

static void run_worker(long id) {
    alternate_stack =
        (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_flags = id % 2 ? AUTODISARM : 0, .ss_size = STACK_BYTES};
    EXPECT_ERRNO(sigaltstack(&(stack_t){.ss_sp = alternate_stack.ss_sp, .ss_size = 100}, NULL), ENOMEM);
    EXPECT_ERRNO(
        sigaltstack(&(stack_t){.ss_sp = alternate_stack.ss_sp, .ss_flags = 64, .ss_size = STACK_BYTES}, NULL),
        EINVAL);
    REQUIRE(sigaltstack(&alternate_stack, NULL) == 0);
    for (int i = 0; i < 3; i++) {
        raise(SIGUSR1);
        REQUIRE(is_on_alternate_stack(outer_frame) && is_on_alternate_stack(inner_frame) &&
                inner_frame < outer_frame);
        REQUIRE(get_stack_flags() == alternate_stack.ss_flags);
    }
    raise(SIGHUP);
    CHECK(!is_on_alternate_stack(inner_frame), "a handler without SA_ONSTACK ran on the alternate stack");
    REQUIRE(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0 && get_stack_flags() == SS_DISABLE);
    raise(SIGUSR2);
    CHECK(!is_on_alternate_stack(inner_frame), "a handler ran on a disabled stack");
    free(alternate_stack.ss_sp);
}

int main(void) {
    install_handler(SIGUSR1, handle_outer_signal, SA_ONSTACK);
    install_handler(SIGUSR2, handle_inner_signal, SA_ONSTACK);
    install_handler(SIGHUP, handle_inner_signal, 0);
    run_threads(get_thread_count(), run_worker);
}

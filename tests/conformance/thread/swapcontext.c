// Coroutines created with makecontext can block, keep their own signal masks, and migrate between threads.
#include "check.h"
#include <ucontext.h>

enum { COROUTINE_COUNT = 8, STEP_COUNT = 6, STACK_SIZE = 128 << 10 };
static struct coroutine {
    ucontext_t context, caller;
    pid_t thread_tid;
    int step_count;
    char stack[STACK_SIZE];
} coroutines[COROUTINE_COUNT];

static void run_coroutine(int id) {
    struct coroutine *self = &coroutines[id];
    change_signal_mask(SIG_BLOCK, SIGRTMIN + id);
    for (int step = 1;; step++) {
        sleep_ms(1);
        CHECK(gettid() == self->thread_tid, "coroutine %d runs under the wrong thread id", id);
        for (int i = 0; i < COROUTINE_COUNT; i++)
            CHECK(is_signal_blocked(SIGRTMIN + i) == (i == id), "coroutine %d has the wrong mask", id);
        self->step_count = step;
        REQUIRE(swapcontext(&self->context, &self->caller) == 0);
    }
}

static void resume_coroutine(long id) {
    struct coroutine *coroutine = &coroutines[id];
    coroutine->thread_tid = gettid();
    for (int i = 0; i < 2; i++)
        REQUIRE(swapcontext(&coroutine->caller, &coroutine->context) == 0 &&
                !is_signal_blocked(SIGRTMIN + (int)id));
}

static void create_coroutine(int id) {
    ucontext_t *context = &coroutines[id].context;
    REQUIRE(getcontext(context) == 0);
    context->uc_stack = (stack_t){.ss_sp = coroutines[id].stack, .ss_size = STACK_SIZE};
    makecontext(context, (void (*)(void))run_coroutine, 1, id);
}

int main(void) {
    for (int i = 0; i < COROUTINE_COUNT; i++)
        create_coroutine(i);
    for (int i = 0; i < STEP_COUNT / 2; i++)
        run_threads(COROUTINE_COUNT, resume_coroutine);
    for (int i = 0; i < COROUTINE_COUNT; i++)
        REQUIRE(coroutines[i].step_count == STEP_COUNT);
}

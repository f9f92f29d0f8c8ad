// Each thread has its own alternate signal stack, initially none. On stack overflow the handler runs there,
// can block while other threads' handlers do, and can siglongjmp out.
#include "check.h"
#include <setjmp.h>

enum { ALTERNATE_STACK_BYTES = 64 << 10 };
static __thread char *alternate_stack, *stack_low;
static __thread sigjmp_buf jump_buffer;
static pthread_barrier_t barrier;

static void handle_overflow(int sig, siginfo_t *info, void *context) {
    volatile char *volatile frame_address = (char *)&frame_address;
    stack_t current;
    CHECK(frame_address >= alternate_stack && frame_address < alternate_stack + ALTERNATE_STACK_BYTES,
          "the handler is not on its thread's alternate stack");
    CHECK(labs((char *)info->si_addr - stack_low) < 65536, "the fault is not at the end of the stack");
    pthread_barrier_wait(&barrier);
    CHECK(frame_address == (char *)&frame_address, "the handler's frame was overwritten while it waited");
    REQUIRE(sigaltstack(NULL, &current) == 0 && current.ss_sp == alternate_stack &&
            current.ss_flags == SS_ONSTACK);
    EXPECT_ERRNO(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL), EPERM);
    siglongjmp(jump_buffer, 1);
}

__attribute__((noipa)) static int recurse_on_stack(int depth) {
    volatile char frame[500];
    frame[0] = depth;
    return depth < 1 << 20 ? recurse_on_stack(depth + 1) + frame[0] : 0;
}

static void run_worker(long id) {
    stack_t current;
    pthread_attr_t attr;
    size_t size;
    REQUIRE(!pthread_getattr_np(pthread_self(), &attr) &&
            !pthread_attr_getstack(&attr, (void **)&stack_low, &size));
    REQUIRE(sigaltstack(NULL, &current) == 0);
    CHECK(current.ss_flags == SS_DISABLE, "a new thread already has an alternate stack");
    alternate_stack = malloc(ALTERNATE_STACK_BYTES);
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = alternate_stack, .ss_size = ALTERNATE_STACK_BYTES}, NULL) == 0);
    for (volatile int round = 0; round < 3; round++) {
        sleep_ms(1);
        REQUIRE(sigaltstack(NULL, &current) == 0);
        CHECK(current.ss_sp == alternate_stack && !current.ss_flags, "the alternate stack changed (flags %d)",
              current.ss_flags);
        if (!sigsetjmp(jump_buffer, 1))
            recurse_on_stack(0), FAIL("the stack did not overflow");
    }
}

int main(void) {
    pthread_t threads[MAX_THREADS];
    pthread_attr_t attr;
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = malloc(ALTERNATE_STACK_BYTES), .ss_size = ALTERNATE_STACK_BYTES},
                        NULL) == 0);
    install_handler(SIGSEGV, handle_overflow, SA_ONSTACK);
    pthread_barrier_init(&barrier, NULL, get_thread_count());
    pthread_attr_init(&attr);
    pthread_attr_setstacksize(&attr, 256 << 10);
    for (int i = 0; i < get_thread_count(); i++)
        threads[i] = start_thread_with_attr(&attr, run_worker, i);
    join_threads(threads, get_thread_count());
}

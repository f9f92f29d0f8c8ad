// Destructors run, and may block, when a thread is cancelled in a call, in a handler or in a loop, when it
// calls pthread_exit, and when a fault handler throws.
#include "calls.h"
#include <atomic>
#include <cxxabi.h>

enum { IN_READ, IN_HANDLER, IN_LOOP, EXITING, VARIANT_COUNT };
static std::atomic<int> destroyed_count, rethrown_count, ready;
static int fds[2];
static sigset_t no_signals;
static volatile int *inaccessible_page;

struct guard {
    ~guard() {
        sleep_ms(1);
        destroyed_count++;
    }
};

struct fault {};

static void throw_fault(int, siginfo_t *, void *) {
    throw fault();
}

static void block_in_handler(int, siginfo_t *, void *) {
    guard inner;
    ready++;
    try_read_byte(fds[0]);
}

__attribute__((noinline)) static void spin_until_cancelled() {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
    for (;;)
        __asm__ volatile("");
}

static void run_cancel_target(long variant) {
    guard outer;
    try {
        if (variant == IN_HANDLER)
            sigsuspend(&no_signals);
        ready++;
        if (variant == IN_LOOP)
            spin_until_cancelled();
        if (variant == EXITING)
            pthread_exit(PTHREAD_CANCELED);
        try_read_byte(fds[0]);
    } catch (abi::__forced_unwind &) {
        rethrown_count++;
        throw;
    }
}

static void trigger_fault(long) {
    try {
        guard inner;
        *inaccessible_page = 1;
        FAIL("the fault did not throw");
    } catch (fault &) {
        REQUIRE(!is_signal_blocked(SIGSEGV));
    }
}

int main() {
    REQUIRE(pipe(fds) == 0);
    install_handler(SIGUSR1, block_in_handler, 0);
    change_signal_mask(SIG_BLOCK, SIGUSR1);
    sigemptyset(&no_signals);
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
        destroyed_count = rethrown_count = ready = 0;
        pthread_t thread = start_thread(run_cancel_target, variant);
        if (variant == IN_HANDLER)
            pthread_kill(thread, SIGUSR1);
        WAIT_UNTIL(ready, "thread %d did not start", variant);
        sleep_ms(BLOCK_DELAY_MS);
        if (variant != EXITING)
            pthread_cancel(thread);
        REQUIRE(join_thread(thread) == PTHREAD_CANCELED && rethrown_count == 1);
        CHECK(destroyed_count == 1 + (variant == IN_HANDLER), "variant %d ran %d destructors", variant,
              destroyed_count.load());
    }
    destroyed_count = 0;
    inaccessible_page =
        static_cast<int *>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    install_handler(SIGSEGV, throw_fault, SA_NODEFER);
    run_threads(get_thread_count(), trigger_fault);
    REQUIRE(destroyed_count == get_thread_count());
}

// Rounding modes, flush-to-zero and exception flags are per thread and are inherited by new threads. A signal
// handler starts with the default state, and its changes are discarded when it returns.
#include "calls.h"
#include <fenv.h>
#include <xmmintrin.h>

enum { DEFAULT_MXCSR = 0x1f80 };
static const int rounding_modes[] = {FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST};
static unsigned expected_mxcsr[MAX_THREADS];

static void handle_signal(int sig, siginfo_t *info, void *context) {
    CHECK(_mm_getcsr() == DEFAULT_MXCSR && fegetround() == FE_TONEAREST, "a handler inherited float state");
    fesetround(FE_UPWARD);
    feraiseexcept(FE_DIVBYZERO);
    sleep_ms(1);
}

static void expect_float_state(long id) {
    CHECK(fegetround() == rounding_modes[id % 4], "thread %ld has the wrong x87 rounding", id);
    CHECK(_mm_getcsr() == expected_mxcsr[id], "thread %ld has MXCSR %#x, expected %#x", id, _mm_getcsr(),
          expected_mxcsr[id]);
    CHECK(fetestexcept(FE_ALL_EXCEPT) == (id % 3 ? 0 : FE_UNDERFLOW), "thread %ld has wrong exception flags",
          id);
}

static void run_worker(long id) {
    REQUIRE(fesetround(rounding_modes[id % 4]) == 0 && feclearexcept(FE_ALL_EXCEPT) == 0);
    if (id % 3 == 0)
        feraiseexcept(FE_UNDERFLOW);
    _MM_SET_FLUSH_ZERO_MODE(id & 4 ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
    expected_mxcsr[id] = _mm_getcsr();
    sleep_ms(1);
    expect_float_state(id);
    spin_ms(20);
    expect_float_state(id);
    raise(SIGUSR1);
    expect_float_state(id);
    join_thread(start_thread(expect_float_state, id));
    expect_float_state(id);
}

int main(void) {
    install_handler(SIGUSR1, handle_signal, 0);
    run_threads(get_thread_count(), run_worker);
    REQUIRE(fegetround() == FE_TONEAREST);
}

// A SIGEV_THREAD timer calls its function on a thread that libc creates, and a SIGEV_THREAD_ID timer signals
// exactly the given thread, whether it spins or sleeps.
#include "check.h"

static atomic_int callback_count;
static __thread long thread_index = -1;
static __thread volatile int signal_count;

static void handle_expiry(union sigval value) {
    CHECK(value.sival_int == 77 && thread_index == -1 && gettid() != getpid(),
          "wrong value or thread in the callback");
    sleep_ms(1);
    callback_count++;
}

static void handle_signal(int sig, siginfo_t *info, void *context) {
    CHECK(info->si_code == SI_TIMER, "a timer signal has si_code %d", info->si_code);
    CHECK(info->si_int == thread_index, "thread %ld received the timer signal of thread %d", thread_index,
          info->si_int);
    signal_count++;
}

static timer_t start_5_ms_timer(struct sigevent event) {
    timer_t timer;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){{0, 5000000}, {0, 5000000}}, NULL) == 0);
    return timer;
}

static void run_worker(long id) {
    thread_index = id;
    timer_t timer = start_5_ms_timer((struct sigevent){.sigev_notify = SIGEV_THREAD_ID,
                                                       .sigev_signo = SIGRTMIN,
                                                       .sigev_value.sival_int = id,
                                                       ._sigev_un._tid = gettid()});
    for (long deadline = get_time_ms() + TIMEOUT_MS; signal_count < 4;) {
        CHECK(get_time_ms() < deadline, "thread %ld received only %d timer signals", id, signal_count);
        if (id >= 3)
            sleep(1);
    }
    REQUIRE(timer_delete(timer) == 0);
}

int main(void) {
    install_handler(SIGRTMIN, handle_signal, 0);
    timer_t timer = start_5_ms_timer((struct sigevent){
        .sigev_notify = SIGEV_THREAD, .sigev_notify_function = handle_expiry, .sigev_value.sival_int = 77});
    run_threads(get_thread_count(), run_worker);
    WAIT_UNTIL(callback_count >= 4, "the SIGEV_THREAD timer fired only %d times", callback_count);
    REQUIRE(timer_delete(timer) == 0);
}

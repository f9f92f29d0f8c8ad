// ITIMER_REAL interrupts the main thread if it has SIGALRM unblocked. ITIMER_PROF and ITIMER_VIRTUAL count
// the CPU time of all threads and usually signal the running thread, with RIP in the program's code.
#include "calls.h"
#include <dlfcn.h>
#include <sys/time.h>

enum { SAMPLE_COUNT = 12 };
static __thread int is_spinner;
static atomic_int alarm_count, sample_count, spinner_sample_count;
static void *sampled_addresses[SAMPLE_COUNT];

static void handle_alarm(int sig, siginfo_t *info, void *context) {
    CHECK(gettid() == getpid(), "SIGALRM was not delivered to the main thread");
    alarm_count++;
}

static void record_sample(int sig, siginfo_t *info, void *context) {
    int n = sample_count++;
    spinner_sample_count += is_spinner;
    if (n < SAMPLE_COUNT)
        memcpy((void *)&sampled_addresses[n], &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP],
               sizeof(void *));
}

static long wait_for_signal(long id) {
    return pause();
}

static void spin_until_sampled(long id) {
    is_spinner = 1;
    while (sample_count < SAMPLE_COUNT) {
    }
}

static void check_profiling_timer(int timer, int sig) {
    sample_count = spinner_sample_count = 0;
    install_handler(sig, record_sample, SA_RESTART);
    const struct timeval period = {0, scale_duration(4000)};
    REQUIRE(setitimer(timer, &(struct itimerval){period, period}, NULL) == 0);
    run_threads(2, spin_until_sampled);
    REQUIRE(setitimer(timer, &(struct itimerval){0}, NULL) == 0);
    Dl_info program_info, sample_info;
    int program_sample_count = 0;
    REQUIRE(dladdr((void *)spin_until_sampled, &program_info));
    for (int i = 0; i < SAMPLE_COUNT; i++)
        program_sample_count +=
            dladdr(sampled_addresses[i], &sample_info) && sample_info.dli_fbase == program_info.dli_fbase;
    CHECK(spinner_sample_count > SAMPLE_COUNT / 2, "only %d samples of timer %d interrupted a running thread",
          spinner_sample_count, timer);
    CHECK(program_sample_count > SAMPLE_COUNT / 2, "only %d samples of timer %d were in the program",
          program_sample_count, timer);
}

int main(void) {
    install_handler(SIGALRM, handle_alarm, 0);
    change_signal_mask(SIG_BLOCK, SIGALRM);
    start_idle_thread();
    long start_ms = get_time_ms();
    sigset_t empty_set;
    sigemptyset(&empty_set);
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL) == 0);
    while (alarm_count < 4)
        EXPECT_ERRNO(sigsuspend(&empty_set), EINTR);
    CHECK(get_time_ms() - start_ms >= 20, "the alarms fired early");
    signal(SIGALRM, SIG_IGN);
    alarm(0);

    install_handler(SIGALRM, handle_alarm, 0);
    change_signal_mask(SIG_UNBLOCK, SIGALRM);
    START_BLOCKED_CALL(wait_for_signal, 0);
    alarm_count = 0;
    ualarm(2000, 0);
    WAIT_UNTIL(alarm_count, "the alarm did not arrive");

    check_profiling_timer(ITIMER_PROF, SIGPROF);
    check_profiling_timer(ITIMER_VIRTUAL, SIGVTALRM);
}

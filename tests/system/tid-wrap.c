// Creates threads sequentially until their tids have wrapped around twice, and prints the period. Asserts
// that no tid equals that of a live thread, that a tid identifies its thread until it exits and none
// afterwards, and that a thread inherits no pending signal or mutex from the previous owner of its tid.
#include "../support/check.h"

enum { LONG_LIVED_COUNT = 8, MAX_COUNT = 1000000 };
static pid_t long_lived_tids[LONG_LIVED_COUNT], latest_tid;
static sem_t started, release_semaphore;
static pthread_mutex_t held_mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static __thread volatile int signal_count;

static void on_signal(int sig, siginfo_t *info, void *context) {
    signal_count++;
}

static void run_long_lived(long id) {
    long_lived_tids[id] = gettid();
    REQUIRE(id || pthread_mutex_lock(&held_mutex) == 0);
    sem_post(&started);
    REQUIRE(sem_wait(&release_semaphore) == 0 && !signal_count && gettid() == long_lived_tids[id]);
    REQUIRE(id || pthread_mutex_unlock(&held_mutex) == 0);
}

static void run_short_lived(long id) {
    latest_tid = gettid();
    for (int i = 0; i < LONG_LIVED_COUNT; i++)
        CHECK(latest_tid != long_lived_tids[i], "tid %d belongs to two live threads", latest_tid);
    REQUIRE(latest_tid > 0 && latest_tid != getpid() && pthread_mutex_unlock(&held_mutex) == EPERM);
    REQUIRE(tgkill(getpid(), latest_tid, SIGUSR1) == 0 && signal_count == 1);

    clockid_t clock;
    REQUIRE(pthread_getcpuclockid(pthread_self(), &clock) == 0 && get_clock_ms(clock) >= 0);
    REQUIRE(!is_signal_pending(SIGUSR2) && tgkill(getpid(), latest_tid, SIGUSR2) == 0);
}

int main(void) {
    pthread_t threads[LONG_LIVED_COUNT];
    REQUIRE(sem_init(&started, 0, 0) == 0 && sem_init(&release_semaphore, 0, 0) == 0);
    install_handler(SIGUSR1, on_signal, 0);
    change_signal_mask(SIG_BLOCK, SIGUSR2);
    start_threads(threads, LONG_LIVED_COUNT, run_long_lived);
    for (int i = 0; i < LONG_LIVED_COUNT; i++)
        REQUIRE(sem_wait(&started) == 0);

    pid_t first_tid = 0;
    int count = 0;
    for (int wrap_count = 0; wrap_count < 2; count++) {
        CHECK(count < MAX_COUNT, "tid %d was not reused within %d threads", first_tid, count);
        join_thread(start_thread(run_short_lived, 0));
        EXPECT_ERRNO(tgkill(getpid(), latest_tid, 0), ESRCH);
        wrap_count += latest_tid == first_tid;
        first_tid = first_tid ? first_tid : latest_tid;
    }
    for (int i = 0; i < LONG_LIVED_COUNT; i++)
        sem_post(&release_semaphore);
    join_threads(threads, LONG_LIVED_COUNT);
    dprintf(1, "%d\n", count / 2);
}

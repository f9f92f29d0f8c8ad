// Timer slack, I/O priority, personality and PR_SET_KEEPCAPS are per thread, and are inherited only by the
// threads that it creates. If a setting cannot be changed, the others are checked and the case is skipped.
#include "calls.h"
#include <sys/personality.h>
#include <sys/prctl.h>

ALLOW_LOCKED_THREADS(2 * get_thread_count(), "each of these settings belongs to a kernel thread");

enum { TIMER_SLACK, IO_PRIORITY, PERSONALITY, KEEP_CAPS, SETTING_COUNT };
enum { IOPRIO_WHO_PROCESS = 1, BEST_EFFORT_LOWEST = 2 << 13 | 7 };
static const long new_values[] = {123456, BEST_EFFORT_LOWEST, UNAME26, 1};
static long original_values[SETTING_COUNT];
static atomic_bool has_unsupported_setting;

static long read_setting(long setting) {
    switch (setting) {
    case TIMER_SLACK:
        return prctl(PR_GET_TIMERSLACK);
    case IO_PRIORITY:
        return syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0);
    case PERSONALITY:
        return personality(0xffffffff);
    default:
        return prctl(PR_GET_KEEPCAPS);
    }
}

static long change_setting(long setting) {
    switch (setting) {
    case TIMER_SLACK:
        return prctl(PR_SET_TIMERSLACK, new_values[setting]);
    case IO_PRIORITY:
        return syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, new_values[setting]);
    case PERSONALITY:
        return personality(new_values[setting]);
    default:
        return prctl(PR_SET_KEEPCAPS, new_values[setting]);
    }
}

static void expect_only_changed(long changed_setting) {
    for (int round = 0; round < 3; round++, sleep_ms(1))
        for (int i = 0; i < SETTING_COUNT; i++)
            CHECK(read_setting(i) == (i == changed_setting ? new_values[i] : original_values[i]),
                  "setting %d is %ld in a thread that changed %ld", i, read_setting(i), changed_setting);
}

static void run_worker(long id) {
    long changed_setting = id % (SETTING_COUNT + 1);
    if (changed_setting < SETTING_COUNT && change_setting(changed_setting) < 0) {
        has_unsupported_setting = 1;
        changed_setting = SETTING_COUNT;
    }
    expect_only_changed(changed_setting);
    join_thread(start_thread(expect_only_changed, changed_setting));
}

int main(void) {
    for (int i = 0; i < SETTING_COUNT; i++)
        original_values[i] = read_setting(i);
    run_threads(get_thread_count(), run_worker);
    run_threads(get_thread_count(), run_worker);
    expect_only_changed(SETTING_COUNT);
    return has_unsupported_setting ? SKIP : 0;
}

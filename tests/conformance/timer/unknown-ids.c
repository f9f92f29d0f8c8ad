// A process that has created no POSIX timer finds none.
#include "check.h"

static void test_timer_ids(long id) {
    sleep_ms(1);
    for (int timer_id = 0; timer_id < 8; timer_id++) {
        struct itimerspec setting = {0};
        EXPECT_ERRNO(syscall(SYS_timer_gettime, timer_id, &setting), EINVAL);
        EXPECT_ERRNO(syscall(SYS_timer_settime, timer_id, 0, &setting, NULL), EINVAL);
        EXPECT_ERRNO(syscall(SYS_timer_getoverrun, timer_id), EINVAL);
        EXPECT_ERRNO(syscall(SYS_timer_delete, timer_id), EINVAL);
    }
}

int main(void) {
    run_threads(get_thread_count(), test_timer_ids);
}

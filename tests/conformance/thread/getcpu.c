// sched_getcpu, which libc reads from the thread's rseq area, matches the getcpu syscall in every thread,
// before and after sleeping.
#include "check.h"

static void run_worker(long id) {
    for (int round = 0; round < 30; round++) {
        unsigned cpu;
        int libc_cpu, attempt_count = 0;
        // The thread may migrate between the two calls, but not every time.
        do {
            libc_cpu = sched_getcpu();
            REQUIRE(syscall(SYS_getcpu, &cpu, NULL, NULL) == 0);
        } while (libc_cpu != (int)cpu && ++attempt_count < 20);
        CHECK(libc_cpu == (int)cpu, "sched_getcpu returned %d on CPU %u", libc_cpu, cpu);
        if (round % 10 == 0)
            spin_ms(2);
        usleep(200);
    }
}

int main(void) {
    run_threads(get_thread_count(), run_worker);
    run_worker(0);
}

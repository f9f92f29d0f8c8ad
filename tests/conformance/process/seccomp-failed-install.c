// A PR_SET_SECCOMP that fails has no lasting effect: afterwards an idle process makes
// fewer than 30 voluntary context switches in 100 ms.
#include "check.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { INTERVAL_MS = 100, INTERVAL_COUNT = 3, MAX_SWITCH_COUNT = 30 };

static sem_t measurement_done;

static void wait_for_measurement(long id) {
    REQUIRE(sem_wait(&measurement_done) == 0);
}

static long get_switch_count(void) {
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_nvcsw;
}

int main(void) {
    REQUIRE(sem_init(&measurement_done, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT_ERRNO(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (void *)8), EFAULT);
    pthread_t thread = start_thread(wait_for_measurement, 0);
    struct sock_filter instruction = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct sock_fprog empty_program = {0, &instruction};
    EXPECT_ERRNO(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &empty_program), EINVAL);
    struct sock_filter invalid_instruction = BPF_STMT(BPF_LD | BPF_W | BPF_IMM, 0); // has no return
    EXPECT_ERRNO(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &invalid_instruction}),
                 EINVAL);
    sleep_ms(INTERVAL_MS);
    long initial_count = get_switch_count();
    sleep_ms(INTERVAL_COUNT * INTERVAL_MS);
    long switch_count = (get_switch_count() - initial_count) / INTERVAL_COUNT;
    CHECK(switch_count < MAX_SWITCH_COUNT,
          "the idle process made %ld context switches per %d ms, expected under %d", switch_count,
          INTERVAL_MS, MAX_SWITCH_COUNT);
    REQUIRE(sem_post(&measurement_done) == 0);
    join_thread(thread);
}

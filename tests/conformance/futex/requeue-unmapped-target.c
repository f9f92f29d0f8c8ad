// A non-private FUTEX_CMP_REQUEUE fails with EFAULT if the target address is inaccessible.
#include "check.h"
#include <linux/futex.h>

static void requeue_to_inaccessible_page(long unused) {
    static int source_word;
    int *target_word = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(target_word != MAP_FAILED);
    long result = syscall(SYS_futex, &source_word, FUTEX_CMP_REQUEUE, 1, 1L, target_word, 0);
    CHECK(result == -1 && errno == EFAULT,
          "FUTEX_CMP_REQUEUE to a PROT_NONE page returned %ld (errno %d), expected -1 with EFAULT", result,
          errno);
}

int main(void) {
    run_threads(1, requeue_to_inaccessible_page);
}

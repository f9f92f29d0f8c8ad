// madvise(MADV_DONTNEED) zeroes a private data page that lies directly below a caller-supplied
// 24 KiB thread stack, also when a new thread calls it with all signals blocked.
#include "check.h"

enum { PAGE_BYTES = 4096, STACK_BYTES = 24 << 10, ROUND_COUNT = 20, FILL_BYTE = 0x5a };

static char *data_page;

static void discard_data_page(long round) {
    REQUIRE(madvise(data_page, PAGE_BYTES, MADV_DONTNEED) == 0);
    CHECK(data_page[0] == 0, "round %ld: MADV_DONTNEED returned 0, but the page holds %#x, expected 0", round,
          data_page[0]);
}

int main(void) {
    data_page =
        mmap(NULL, PAGE_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(data_page != MAP_FAILED);
    pthread_attr_t attr;
    REQUIRE(pthread_attr_init(&attr) == 0);
    if (pthread_attr_setstack(&attr, data_page + PAGE_BYTES, STACK_BYTES))
        return SKIP;
    sigset_t all_signals;
    sigfillset(&all_signals);
    REQUIRE(pthread_sigmask(SIG_SETMASK, &all_signals, NULL) == 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        memset(data_page, FILL_BYTE, PAGE_BYTES);
        join_thread(start_thread_with_attr(&attr, discard_data_page, round));
    }
}

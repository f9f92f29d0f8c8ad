// IORING_OP_FUTEX_WAKE wakes a thread through a ring that is in the program's own memory, and that was set up
// before the first thread.
#include "calls.h"
#include <linux/io_uring.h>
#include <stdint.h>

ALLOW_LOCKED_THREADS(2, "an io_uring futex operation requires the kernel-thread mode");

// Older kernel headers lack these, and the `user_addr` members that end both structures of offsets.
enum { SETUP_NO_MMAP = 1 << 14, OPCODE_FUTEX_WAKE = 52, FUTEX_FLAGS = 2 | 128, SQE_ADDR3_OFFSET = 48 };

static int word, ring_fd;
static struct io_uring_params params = {.flags = SETUP_NO_MMAP};
static _Alignas(4096) char ring[4096], entries[4096];

// Returns the number of threads woken, or a negative errno.
static int submit_wake(void) {
    const struct io_uring_sqe entry = {
        .opcode = OPCODE_FUTEX_WAKE, .fd = FUTEX_FLAGS, .addr = (uintptr_t)&word, .off = 1};
    memcpy(entries, &entry, sizeof entry);
    memcpy(entries + SQE_ADDR3_OFFSET, &(uint64_t){FUTEX_BITSET_MATCH_ANY}, sizeof(uint64_t));
    ++*(atomic_uint *)(ring + params.sq_off.tail);
    REQUIRE(syscall(SYS_io_uring_enter, ring_fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0L) == 1);
    unsigned head = (*(atomic_uint *)(ring + params.cq_off.head))++;
    return ((struct io_uring_cqe *)(ring + params.cq_off.cqes))[head & (params.cq_entries - 1)].res;
}

static long wait_on_word(long unused) {
    return call_futex(&word, FUTEX_WAIT_PRIVATE, 0);
}

int main(void) {
    memcpy((char *)(&params.sq_off + 1) - sizeof(char *), &(char *){entries}, sizeof(char *));
    memcpy((char *)(&params.cq_off + 1) - sizeof(char *), &(char *){ring}, sizeof(char *));
    if ((ring_fd = syscall(SYS_io_uring_setup, 1, &params)) < 0 || submit_wake() < 0)
        return SKIP;
    struct call *call = start_call(wait_on_word, 0);
    WAIT_UNTIL(submit_wake() == 1, "IORING_OP_FUTEX_WAKE woke no thread");
    REQUIRE(FINISH_CALL(call) == 0);
}

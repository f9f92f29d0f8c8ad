// IORING_OP_FUTEX_WAKE wakes a thread that waits in FUTEX_WAIT_PRIVATE.
#include "check.h"
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <stdint.h>

ALLOW_LOCKED_THREADS(2, "an io_uring futex operation requires the kernel-thread mode");

// Defined here because older kernel headers lack them.
enum { OPCODE_FUTEX_WAKE = 52, FUTEX_FLAG_SIZE_U32 = 2, FUTEX_FLAG_PRIVATE = 128, SQE_ADDR3_OFFSET = 48 };

static int futex_word, ring_fd;
static struct io_uring_params params;
static char *submission_ring, *completion_ring;
static struct io_uring_sqe *sqe;

static void *map_ring(size_t size, off_t offset) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, offset);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

// Returns the completion's result: the number of threads woken, or a negative errno.
static int submit_wake(void) {
    *sqe = (struct io_uring_sqe){.opcode = OPCODE_FUTEX_WAKE,
                                 .fd = FUTEX_FLAG_SIZE_U32 | FUTEX_FLAG_PRIVATE,
                                 .addr = (uintptr_t)&futex_word,
                                 .off = 1};
    uint64_t mask = FUTEX_BITSET_MATCH_ANY;
    memcpy((char *)sqe + SQE_ADDR3_OFFSET, &mask, sizeof mask);
    *(unsigned *)(submission_ring + params.sq_off.array) = 0;
    ++*(atomic_uint *)(submission_ring + params.sq_off.tail);
    REQUIRE(syscall(SYS_io_uring_enter, ring_fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0L) == 1);
    atomic_uint *head = (atomic_uint *)(completion_ring + params.cq_off.head);
    int result =
        ((struct io_uring_cqe *)(completion_ring + params.cq_off.cqes))[*head % params.cq_entries].res;
    ++*head;
    return result;
}

static void wait_on_futex(long unused) {
    long result = syscall(SYS_futex, &futex_word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){1, 0});
    CHECK(!result, "FUTEX_WAIT_PRIVATE gave errno %d: IORING_OP_FUTEX_WAKE did not wake it within 1 s",
          errno);
}

int main(void) {
    if ((ring_fd = syscall(SYS_io_uring_setup, 1, &params)) < 0)
        return SKIP;
    submission_ring =
        map_ring(params.sq_off.array + params.sq_entries * sizeof(unsigned), IORING_OFF_SQ_RING);
    completion_ring =
        map_ring(params.cq_off.cqes + params.cq_entries * sizeof(struct io_uring_cqe), IORING_OFF_CQ_RING);
    sqe = map_ring(sizeof *sqe, IORING_OFF_SQES);
    if (submit_wake() < 0)
        return SKIP;
    pthread_t waiter = start_thread(wait_on_futex, 0);
    WAIT_UNTIL(submit_wake() == 1, "IORING_OP_FUTEX_WAKE woke no thread");
    join_thread(waiter);
}

// FUTEX_WAKE_PRIVATE completes an IORING_OP_FUTEX_WAIT on a ring that was set up after the first thread.
// Other operations on that ring leave the threads multiplexed.
#include "check.h"
#include "preload/include/goro.h"
#include <linux/futex.h>
#include <linux/io_uring.h>

ALLOW_LOCKED_THREADS(2, "an io_uring futex operation requires the kernel-thread mode");

// Defined here because older kernel headers lack them.
enum { OPCODE_FUTEX_WAIT = 51, FUTEX_FLAG_SIZE_U32 = 2, SQE_ADDR3_OFFSET = 48 };
enum { ENTRY_COUNT = 8 };

static int futex_word, ring_fd;
static struct io_uring_params params;
static char *submission_ring, *completion_ring;
static struct io_uring_sqe *sqes;

static void *map_ring(size_t size, off_t offset) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, offset);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

// The index of the entry differs from its position in the ring.
static void submit_entry(const struct io_uring_sqe *sqe) {
    atomic_uint *tail = (atomic_uint *)(submission_ring + params.sq_off.tail);
    unsigned index = (*tail + 3) % ENTRY_COUNT;
    sqes[index] = *sqe;
    ((unsigned *)(submission_ring + params.sq_off.array))[*tail % ENTRY_COUNT] = index;
    ++*tail;
    REQUIRE(syscall(SYS_io_uring_enter, ring_fd, 1, 0, 0, NULL, 0L) == 1);
}

static int wait_for_completion(void) {
    atomic_uint *head = (atomic_uint *)(completion_ring + params.cq_off.head);
    WAIT_UNTIL(*head != *(atomic_uint *)(completion_ring + params.cq_off.tail),
               "the operation did not complete");
    int result =
        ((struct io_uring_cqe *)(completion_ring + params.cq_off.cqes))[*head % params.cq_entries].res;
    ++*head;
    return result;
}

static void use_ring(long unused) {
    ring_fd = syscall(SYS_io_uring_setup, ENTRY_COUNT, &params);
    if (ring_fd < 0)
        exit(SKIP);
    submission_ring = map_ring(params.sq_off.array + ENTRY_COUNT * sizeof(unsigned), IORING_OFF_SQ_RING);
    completion_ring =
        map_ring(params.cq_off.cqes + params.cq_entries * sizeof(struct io_uring_cqe), IORING_OFF_CQ_RING);
    sqes = map_ring(ENTRY_COUNT * sizeof *sqes, IORING_OFF_SQES);
    for (int i = 0; i < 3 * ENTRY_COUNT; i++) {
        submit_entry(&(struct io_uring_sqe){.opcode = IORING_OP_NOP});
        REQUIRE(wait_for_completion() == 0);
    }
    REQUIRE(syscall(SYS_futex, &futex_word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){0, 1000000}) == -1);
    struct goro_counters counters;
    if (goro_request)
        CHECK(goro_read_counters(&counters) == 0 && !counters.goroutines_locked,
              "IORING_OP_NOP locked a thread");

    struct io_uring_sqe sqe = {.opcode = OPCODE_FUTEX_WAIT,
                               .fd = FUTEX_FLAG_SIZE_U32 | FUTEX_PRIVATE_FLAG,
                               .addr = (uintptr_t)&futex_word};
    uint64_t mask = FUTEX_BITSET_MATCH_ANY;
    memcpy((char *)&sqe + SQE_ADDR3_OFFSET, &mask, sizeof mask);
    submit_entry(&sqe);
    long woken_count = syscall(SYS_futex, &futex_word, FUTEX_WAKE_PRIVATE, 1);
    int result = wait_for_completion();
    if (result == -EINVAL)
        exit(SKIP);
    CHECK(woken_count == 1 && result == 0, "FUTEX_WAKE returned %ld and the wait %d, expected 1 and 0",
          woken_count, result);
}

int main(void) {
    run_threads(1, use_ring);
}

// A one-entry io_uring driven by raw syscalls, with read requests on a pipe.
#pragma once
#include "calls.h"
#include <linux/io_uring.h>
#include <stdint.h>

static struct io_uring_params ring_params;
static struct io_uring_sqe *submission_entry;
static char *ring_memory, read_buffer;
static int ring_fd, pipe_fds[2];

static inline atomic_uint *get_ring_field(unsigned offset) {
    return (atomic_uint *)(ring_memory + offset);
}

// Returns 0 if io_uring_setup fails with these IORING_SETUP_* flags.
static inline int set_up_ring(unsigned flags) {
    ring_params = (struct io_uring_params){.flags = flags};
    if ((ring_fd = (int)syscall(SYS_io_uring_setup, 1, &ring_params)) < 0)
        return 0;
    ring_memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, IORING_OFF_SQ_RING);
    submission_entry =
        mmap(NULL, sizeof *submission_entry, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, IORING_OFF_SQES);
    REQUIRE(ring_memory != MAP_FAILED && submission_entry != MAP_FAILED);
    return 1;
}

static inline long enter_to_submit(long unused) {
    return syscall(SYS_io_uring_enter, ring_fd, 1, 0, 0, NULL, 0);
}

static inline void submit_entry(struct io_uring_sqe entry) {
    *submission_entry = entry;
    ++*get_ring_field(ring_params.sq_off.tail);
    REQUIRE(enter_to_submit(0) == 1);
}

// Submits a one-byte read from pipe_fds[0] into read_buffer.
static inline void submit_read(void) {
    submit_entry((struct io_uring_sqe){
        .opcode = IORING_OP_READ, .fd = pipe_fds[0], .addr = (uintptr_t)&read_buffer, .len = 1});
}

// Consumes one completion entry and returns its result.
static inline long wait_for_completion(long unused) {
    unsigned head = *get_ring_field(ring_params.cq_off.head);
    while (*get_ring_field(ring_params.cq_off.tail) == head)
        REQUIRE(syscall(SYS_io_uring_enter, ring_fd, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 0);
    const struct io_uring_cqe *entries = (struct io_uring_cqe *)get_ring_field(ring_params.cq_off.cqes);
    long result = entries[head % ring_params.cq_entries].res;
    ++*get_ring_field(ring_params.cq_off.head);
    return result;
}

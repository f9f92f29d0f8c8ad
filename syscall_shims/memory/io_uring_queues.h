// The submission queues of the program's io_urings. goro reads them to find the operations that bypass
// its own state.
#pragma once

#include <linux/io_uring.h>

#include "runtime/runtime.h"

// Call after io_uring_setup has returned `fd` and filled `params`.
void io_uring_queues_record_setup(int fd, const struct io_uring_params *params);

// Call after a shared mapping of any `fd` has been created.
void io_uring_queues_record_mmap(int fd, uint64_t offset, uintptr_t start, size_t length);

// For the array of submission queue entries of a ring that was set up before activation.
void io_uring_queues_record_entries(uintptr_t start, size_t length, uint64_t inode);

void io_uring_queues_record_munmap(uintptr_t start, size_t length);

enum uring_operation_kind {
    URING_USES_FUTEX = 1,     // waits or wakes in the kernel's queues
    URING_MAY_CHANGE_FDS = 2, // closes a descriptor, changes its options, or is unknown
};

// Call before io_uring_enter submits entries. Returns those of `kind_mask` that it may submit. `fd` is a
// hint, since it may be a duplicate or a ring index.
unsigned io_uring_queues_find_operations(int fd, unsigned kind_mask);

// Whether io_uring_queues_find_operations can see the submissions to the ring `fd`.
bool io_uring_queues_can_read(int fd, bool is_ring_index);

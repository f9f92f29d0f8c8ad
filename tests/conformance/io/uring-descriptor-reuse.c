// After io_uring closes a socket and opens a regular file on the same descriptor, read returns the file's
// data.
#include "raw_io_uring.h"

static void reuse_descriptor(long index) {
    if (!set_up_ring(0))
        exit(SKIP);
    int fds[2];
    open_unix_pair(fds);
    write_byte(fds[1], 'x');
    read_byte(fds[0]);

    submit_entry((struct io_uring_sqe){.opcode = IORING_OP_CLOSE, .fd = fds[0]});
    long result = wait_for_completion(0);
    if (result == -EINVAL)
        exit(SKIP);
    CHECK(result == 0, "IORING_OP_CLOSE returned %ld, expected 0", result);
    submit_entry((struct io_uring_sqe){
        .opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (uintptr_t) "/proc/self/exe"});
    result = wait_for_completion(0);
    CHECK(result == fds[0], "IORING_OP_OPENAT returned %ld, expected %d", result, fds[0]);

    char magic[4];
    result = read(fds[0], magic, sizeof magic);
    CHECK(result == sizeof magic, "read of the reused descriptor returned %ld (errno %d), expected 4", result,
          errno);
    REQUIRE(memcmp(magic, "\177ELF", sizeof magic) == 0);
}

int main(void) {
    run_threads(1, reuse_descriptor);
}

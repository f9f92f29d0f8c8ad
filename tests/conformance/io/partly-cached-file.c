// A read of a partly cached regular file returns the full count and advances the offset once. Reads that
// share an offset and O_APPEND writes never overlap, and O_NONBLOCK has no effect.
#include "calls.h"
#include <sys/uio.h>

enum {
    BLOCK_BYTES = 64 << 10,
    BLOCK_COUNT = 16,
    FILE_BYTES = BLOCK_BYTES * BLOCK_COUNT,
    RECORD_BYTES = 2 * BLOCK_BYTES
};
static char data[FILE_BYTES], copy[FILE_BYTES + 1];
static atomic_int read_counts[BLOCK_COUNT];
static int file;

static void evict_odd_blocks(void) {
    REQUIRE(posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0);
    for (long offset = 0; offset < FILE_BYTES; offset += RECORD_BYTES)
        REQUIRE(pread(file, copy, BLOCK_BYTES, offset) == BLOCK_BYTES);
    memset(copy, -1, FILE_BYTES);
    REQUIRE(lseek(file, 0, SEEK_SET) == 0);
}

static void read_records(long id) {
    char record[RECORD_BYTES];
    for (long n; (n = read(file, record, RECORD_BYTES));) {
        CHECK(n == RECORD_BYTES && !memcmp(record, data + (long)record[0] * BLOCK_BYTES, RECORD_BYTES),
              "a record is torn");
        read_counts[(int)record[0]]++;
    }
}

static void append_record(long id) {
    REQUIRE(write(file, data + id * RECORD_BYTES, RECORD_BYTES) == RECORD_BYTES);
}

static void read_in_threads(void) {
    run_threads(4, read_records);
    for (int i = 0; i < BLOCK_COUNT; i += 2)
        CHECK(atomic_exchange(&read_counts[i], 0) == 1, "block %d was not read exactly once", i);
}

int main(void) {
    // Unlike /tmp, /var/tmp is rarely a tmpfs.
    file = open("/var/tmp", O_TMPFILE | O_RDWR, 0600);
    if (file < 0)
        return SKIP;
    start_idle_thread();
    for (long i = 0; i < BLOCK_COUNT; i++)
        memset(data + i * BLOCK_BYTES, (int)i, BLOCK_BYTES);
    for (long offset = 0; offset < FILE_BYTES; offset += 4096)
        REQUIRE(write(file, data + offset, 4096) == 4096);
    REQUIRE(fdatasync(file) == 0 && posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM) == 0);

    struct iovec parts[] = {{copy, 1000}, {copy + 1000, FILE_BYTES + 1 - 1000}};
    for (int variant = 0; variant < 4; variant++) {
        REQUIRE(fcntl(file, F_SETFL, variant == 3 ? O_NONBLOCK : 0) == 0);
        evict_odd_blocks();
        long n = variant == 0   ? pread(file, copy, FILE_BYTES + 1, 0)
                 : variant == 1 ? readv(file, parts, 2)
                                : read(file, copy, FILE_BYTES + 1);
        CHECK(n == FILE_BYTES && !memcmp(copy, data, FILE_BYTES),
              "read %d returned %ld bytes, or incorrect data", variant, n);
        REQUIRE(lseek(file, 0, SEEK_CUR) == (variant ? FILE_BYTES : 0));
    }
    evict_odd_blocks();
    read_in_threads();

    REQUIRE(ftruncate(file, 0) == 0 && fcntl(file, F_SETFL, O_APPEND) == 0);
    run_threads(FILE_BYTES / RECORD_BYTES, append_record);
    REQUIRE(lseek(file, 0, SEEK_SET) == 0);
    read_in_threads();
}

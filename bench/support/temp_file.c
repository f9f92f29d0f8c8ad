#include "bench.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

int create_temp_file(long block_count) {
    const char *directory = getenv("TMPDIR");
    char *path;
    CHECK(asprintf(&path, "%s/bench-XXXXXX", directory ? directory : "/var/tmp") > 0);
    int fd = mkostemp(path, O_CLOEXEC);
    CHECK(fd >= 0 && unlink(path) == 0);
    free(path);
    for (long block_index = 0; block_index < block_count; block_index++)
        write_block(fd, block_index);
    CHECK(fsync(fd) == 0);
    CHECK(posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM) == 0);
    return fd;
}

void skip_if_tmpfs(int fd) {
    struct statfs filesystem;
    CHECK(fstatfs(fd, &filesystem) == 0);
    if (filesystem.f_type == TMPFS_MAGIC)
        skip_workload("TMPDIR is on tmpfs; expected a disk-backed file system");
}

void read_block(int fd, long block_index) {
    long data[BLOCK_SIZE / sizeof(long)];
    CHECK(pread(fd, data, BLOCK_SIZE, block_index * BLOCK_SIZE) == BLOCK_SIZE && data[0] == block_index);
}

void write_block(int fd, long block_index) {
    long data[BLOCK_SIZE / sizeof(long)] = {block_index};
    CHECK(pwrite(fd, data, BLOCK_SIZE, block_index * BLOCK_SIZE) == BLOCK_SIZE);
}

void evict_page_cache(int fd) {
    CHECK(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0);
}

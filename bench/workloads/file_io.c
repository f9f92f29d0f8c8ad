// Threads read or write 4 KiB blocks, each in its own file. Reports the time per block, over all threads.
#include "bench.h"

#include <unistd.h>

#define BLOCK_COUNT 1024
#define STRIDE 389 // coprime with BLOCK_COUNT, so the block indexes are a permutation

enum mode { CACHED_READ, CACHED_WRITE, UNCACHED_READ, SYNCED_WRITE };

static enum mode mode;
static int *fds;

static void *access_blocks(void *index) {
    int fd = fds[(long)index];
    long operation_count = 0;
    for (; !is_stop_requested(); operation_count++) {
        long block_index = operation_count * STRIDE % BLOCK_COUNT;
        if (mode == UNCACHED_READ && block_index == 0)
            evict_page_cache(fd);
        if (mode == CACHED_READ || mode == UNCACHED_READ)
            read_block(fd, block_index);
        else
            write_block(fd, block_index);
        if (mode == SYNCED_WRITE)
            CHECK(fdatasync(fd) == 0);
    }
    return (void *)operation_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    mode = (enum mode)get_choice_option(
        "mode", (const char *[]){"cached-read", "cached-write", "uncached-read", "synced-write", NULL});
    long thread_count = get_integer_option("threads", 8, 1), duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    fds = allocate_array(thread_count, sizeof *fds);
    for (long i = 0; i < thread_count; i++)
        fds[i] = create_temp_file(BLOCK_COUNT);
    if (mode == UNCACHED_READ || mode == SYNCED_WRITE)
        skip_if_tmpfs(fds[0]);
    report_measurement("block", run_workers(thread_count, duration_ms, access_blocks));
    for (long block_index = 0; block_index < BLOCK_COUNT; block_index++)
        read_block(fds[0], block_index);
}

// Reports the lateness of a 1 ms sleep while other threads make long syscalls back to back: 64 KiB reads of
// /dev/zero, or mmap + munmap of 1 MiB of populated shared memory.
#include "bench.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define READ_SIZE (1L << 16)
#define MAPPING_SIZE (1L << 20)

static void *read_forever(void *unused) {
    char *buffer = allocate_array(READ_SIZE, 1);
    int fd = open("/dev/zero", O_RDONLY);
    CHECK(fd >= 0);
    for (;;)
        CHECK(pread(fd, buffer, READ_SIZE, 0) > 0);
    return unused;
}

static void *map_forever(void *unused) {
    for (;;) {
        void *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE,
                             MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        CHECK(mapping != MAP_FAILED && munmap(mapping, MAPPING_SIZE) == 0);
    }
    return unused;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    bool use_mmap = get_choice_option("call", (const char *[]){"pread", "mmap", NULL});
    long load_factor = get_load_factor_option(), duration_ms = get_integer_option("ms", 500, 1);
    end_options();

    if (use_mmap)
        start_background_threads(4 * load_factor, map_forever);
    else
        start_background_threads(2 * load_factor, read_forever);
    REPEAT_FOR_MS(duration_ms)
    record_sample(measure_sleep_lateness(MS));
    report_recorded_samples("lateness");
}

// Threads repeat a sequence of syscalls that never block: open + fstat + close, or mmap + munmap of 64 KiB.
// Reports the time per sequence, over all threads.
#include "bench.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAPPING_SIZE (64 * 1024UL)

static bool use_mmap;

static void open_and_close_file(void) {
    struct stat status;
    int fd = open("/bin/true", O_RDONLY | O_CLOEXEC);
    CHECK(fd >= 0);
    CHECK(fstat(fd, &status) == 0 && S_ISREG(status.st_mode));
    CHECK(close(fd) == 0);
}

static void map_and_unmap_memory(void) {
    void *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mapping != MAP_FAILED && munmap(mapping, MAPPING_SIZE) == 0);
}

static void *repeat_sequence(void *unused) {
    (void)unused;
    long sequence_count = 0;
    for (; !is_stop_requested(); sequence_count++) {
        if (use_mmap)
            map_and_unmap_memory();
        else
            open_and_close_file();
    }
    return (void *)sequence_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    use_mmap = get_choice_option("call", (const char *[]){"open", "mmap", NULL});
    long thread_count = get_integer_option("threads", 1, 1), duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    report_measurement("sequence", run_workers(thread_count, duration_ms, repeat_sequence));
}

// A function with a uretprobe returns normally in a threaded process. Since Linux 6.11 the return
// trampoline makes the uretprobe syscall, which raises SIGILL if it comes from any other address.
#include "check.h"
#include <link.h>
#include <linux/perf_event.h>

ALLOW_LOCKED_THREADS(1, "the kernel keeps the return addresses of probed functions for each kernel thread");

enum { CALL_COUNT = 100 };

__attribute__((noipa)) static long increment_value(long value) {
    return value + 1;
}

// Stores the file offset of increment_value in *data. The first object is the executable.
static int find_file_offset(struct dl_phdr_info *info, size_t size, void *data) {
    unsigned long address = (unsigned long)increment_value - info->dlpi_addr;
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++)
        if (header->p_type == PT_LOAD && address - header->p_vaddr < header->p_filesz)
            *(unsigned long *)data = address - header->p_vaddr + header->p_offset;
    return 1;
}

static int read_pmu_value(const char *path, const char *format) {
    int value;
    FILE *file = fopen(path, "r");
    if (!file || fscanf(file, format, &value) != 1)
        exit(SKIP);
    fclose(file);
    return value;
}

static void do_nothing(long id) {}

int main(void) {
    unsigned long file_offset = 0;
    dl_iterate_phdr(find_file_offset, &file_offset);
    REQUIRE(file_offset != 0);
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = read_pmu_value("/sys/bus/event_source/devices/uprobe/type", "%d"),
        .config = 1UL << read_pmu_value("/sys/bus/event_source/devices/uprobe/format/retprobe", "config:%d"),
        .uprobe_path = (unsigned long)"/proc/self/exe",
        .probe_offset = file_offset,
    };
    int event_fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event_fd < 0)
        return SKIP;
    unsigned long hit_count = 0;
    REQUIRE(increment_value(0) == 1);
    REQUIRE(read(event_fd, &hit_count, sizeof hit_count) == sizeof hit_count);
    CHECK(hit_count == 1, "the probe counted %lu returns before the first thread, expected 1", hit_count);

    run_threads(1, do_nothing);
    for (long i = 0; i < CALL_COUNT; i++)
        REQUIRE(increment_value(i) == i + 1);
}

#include "runtime/sysmon/cpu_count.h"

#include <fcntl.h>

#include "runtime/base/string_buffer.h"

enum { PATH_BYTES = 1024, AFFINITY_WORD_COUNT = 128, MIN_QUOTA_CPU_COUNT = 2 };

// Where a version of cgroups keeps the quota.
struct quota_layout {
    const char *root;
    const char *quota_name;
    const char *period_name; // NULL if the period follows the quota in one file
};

uint32_t cpu_count_read_affinity(int tid) {
    uint64_t mask[AFFINITY_WORD_COUNT] = {0};
    uint32_t count = 0;
    SYS(sched_getaffinity, tid, sizeof mask, mask);
    for (size_t i = 0; i < AFFINITY_WORD_COUNT; i++)
        for (uint64_t word = mask[i]; word; word &= word - 1)
            count++;
    return MAX(count, 1);
}

// Returns `buffer`, which is empty if the file cannot be read.
static const char *read_file(const char *path, char *buffer, size_t size) {
    long fd = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long length = fd < 0 ? 0 : SYS(read, fd, buffer, size - 1);
    if (fd >= 0)
        SYS(close, fd);
    buffer[MAX(length, 0)] = '\0';
    return buffer;
}

static const char *read_file_in(const struct string_buffer *directory, const char *name, char *buffer,
                                size_t size) {
    char bytes[PATH_BYTES];
    struct string_buffer path = string_buffer_wrap(bytes, sizeof bytes);
    string_buffer_append_format(&path, "%.*s/%s", (int)directory->length, directory->bytes, name);
    return read_file(bytes, buffer, size);
}

static uint64_t read_level(const struct string_buffer *directory, const struct quota_layout *layout) {
    char buffer[64];
    uint64_t quota;
    uint64_t period;
    const char *rest =
        string_parse_number(read_file_in(directory, layout->quota_name, buffer, sizeof buffer), 10, &quota);
    if (!rest || !*rest)
        return UINT32_MAX;
    rest =
        layout->period_name ? read_file_in(directory, layout->period_name, buffer, sizeof buffer) : rest + 1;
    if (!string_parse_number(rest, 10, &period) || !period)
        return UINT32_MAX;
    // A quota limits throughput, not parallelism, so two Ps are allowed, as in Go.
    return MAX((quota + period - 1) / period, MIN_QUOTA_CPU_COUNT);
}

// `path` ends at a newline. In a container it may not exist, and then the root is the container's own cgroup.
static uint32_t read_hierarchy(const struct quota_layout *layout, const char *path) {
    char bytes[PATH_BYTES];
    struct string_buffer directory = string_buffer_wrap(bytes, sizeof bytes);
    string_buffer_append(&directory, layout->root);
    size_t root_length = directory.length;
    const char *end = string_find_byte(path, '\n');
    string_buffer_append_bytes(&directory, path, (size_t)(end - path) - (end[-1] == '/'));
    for (uint64_t count = UINT32_MAX;;) {
        uint64_t level_count = read_level(&directory, layout);
        count = MIN(count, level_count);
        if (directory.length <= root_length)
            return (uint32_t)count;
        while (--directory.length > root_length && bytes[directory.length] != '/') {
        }
    }
}

static bool has_cpu_controller(const char *controllers, const char *end) {
    for (const char *name = controllers; name < end; name = string_find_byte(name, ',') + 1)
        if (string_skip_prefix(name, "cpu,") || string_skip_prefix(name, "cpu:"))
            return true;
    return false;
}

uint32_t cpu_count_read_quota(void) {
    static const struct quota_layout version_1 = {"/sys/fs/cgroup/cpu", "cpu.cfs_quota_us",
                                                  "cpu.cfs_period_us"};
    static const struct quota_layout version_2 = {"/sys/fs/cgroup", "cpu.max", NULL};
    static uint32_t previous_count = UINT32_MAX;
    char lines[4 * PATH_BYTES];
    // Each line is "id:controllers:path". Version 2 has no controllers, and comes last.
    for (const char *line = read_file("/proc/self/cgroup", lines, sizeof lines);
         *string_find_byte(line, '\n'); line = string_find_byte(line, '\n') + 1) {
        const char *controllers = string_find_byte(line, ':') + 1;
        const char *colon = string_find_byte(controllers, ':');
        if (colon == controllers || has_cpu_controller(controllers, colon))
            return previous_count = read_hierarchy(colon == controllers ? &version_2 : &version_1, colon + 1);
    }
    return previous_count;
}

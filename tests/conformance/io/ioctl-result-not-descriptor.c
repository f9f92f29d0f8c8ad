// ioctl(NS_GET_NSTYPE) returns CLONE_NEWNET (0x40000000), which is not a descriptor, so the descriptor
// table (FDSize in /proc/self/status) keeps its size.
#include "check.h"
#include <linux/nsfs.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

enum { MIN_DESCRIPTOR_LIMIT = 4096 };

static int get_descriptor_table_size(void) {
    FILE *file = fopen("/proc/self/status", "r");
    REQUIRE(file);
    int size = 0;
    for (char line[256]; !size && fgets(line, sizeof line, file);)
        sscanf(line, "FDSize: %d", &size);
    fclose(file);
    CHECK(size, "/proc/self/status has no FDSize");
    return size;
}

static void query_namespace_type(long fd) {
    int old_size = get_descriptor_table_size();
    int result = ioctl(fd, NS_GET_NSTYPE);
    if (result < 0 && errno == ENOTTY)
        exit(SKIP);
    CHECK(result == CLONE_NEWNET, "NS_GET_NSTYPE returned %#x, expected CLONE_NEWNET", result);
    int new_size = get_descriptor_table_size();
    CHECK(new_size == old_size, "FDSize grew from %d to %d after ioctl(NS_GET_NSTYPE)", old_size, new_size);
}

int main(void) {
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = limit.rlim_max < 32768 ? limit.rlim_max : 32768;
    if (limit.rlim_cur < MIN_DESCRIPTOR_LIMIT || setrlimit(RLIMIT_NOFILE, &limit))
        return SKIP;
    int fd = open("/proc/self/ns/net", O_RDONLY);
    if (fd < 0)
        return SKIP;
    join_thread(start_thread(query_namespace_type, fd));
}

// A thread can write its tid or 0 to cgroup.threads. The cgroup is the one that the thread is already in.
#include "check.h"
#include "preload/include/goro.h"
#include <limits.h>

ALLOW_LOCKED_THREADS(1, "the kernel keeps a cgroup for each kernel thread");

static int threads_fd = -1;

static void write_own_tid(long writes_zero) {
    char text[16];
    int length = snprintf(text, sizeof text, "%d\n", writes_zero ? 0 : gettid());
    REQUIRE(write(threads_fd, text, length) == length);
    // Under goro, the thread must not share the kernel thread that was moved.
    struct goro_counters counters;
    REQUIRE(goro_read_counters(&counters) != 0 || counters.goroutines_locked > 0);
}

int main(void) {
    static const char *const mount_points[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/unified"};
    char line[PATH_MAX], cgroup[PATH_MAX] = "", path[2 * PATH_MAX];
    FILE *file = fopen("/proc/self/cgroup", "r");
    while (file && fgets(line, sizeof line, file))
        sscanf(line, "0::%[^\n]", cgroup);
    for (int i = 0; i < ARRAY_SIZE(mount_points) && threads_fd < 0 && *cgroup; i++) {
        snprintf(path, sizeof path, "%s%s/cgroup.threads", mount_points[i], cgroup);
        threads_fd = open(path, O_WRONLY);
    }
    if (write(threads_fd, "0", 1) != 1)
        return SKIP;
    for (long writes_zero = 0; writes_zero <= 1; writes_zero++)
        join_thread(start_thread(write_own_tid, writes_zero));
    write_own_tid(0);
}

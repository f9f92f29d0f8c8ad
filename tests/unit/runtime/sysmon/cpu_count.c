// Counting CPUs, against a mock kernel with 16 of them and mock cgroup files.
#include "runtime/sysmon/cpu_count.h"

#include <string.h>

#include "tests/unit/support.h"

enum { CPU_COUNT_IN_MASK = 16 };
#define CGROUP "/proc/self/cgroup"
#define V2 "/sys/fs/cgroup"
#define V1 "/sys/fs/cgroup/cpu"

// A file's descriptor is its index.
static struct file { const char *path, *contents; } files[8];

static long mock_kernel(long number, const long arg[6]) {
    switch (number) {
    case __NR_openat:
        for (long fd = 0; files[fd].path; fd++)
            if (!strcmp(files[fd].path, (const char *)arg[1]))
                return fd;
        return -ENOENT;
    case __NR_read:
        if (arg[0] < 0)
            return -EBADF;
        size_t length = strnlen(files[arg[0]].contents, (size_t)arg[2]);
        memcpy((char *)arg[1], files[arg[0]].contents, length);
        return (long)length;
    case __NR_sched_getaffinity:
        ((uint64_t *)arg[2])[0] = 0xf00000000000000f;
        ((uint64_t *)arg[2])[9] = 0xff00;
        return arg[1];
    default:
        return 0;
    }
}

static uint32_t count_cpus(void) {
    uint32_t quota_count = cpu_count_read_quota();
    return MIN(cpu_count_read_affinity(0), quota_count);
}

static uint32_t count_with(const struct file *mock_files, size_t size) {
    memcpy(files, mock_files, size);
    sys_guard = mock_kernel;
    return count_cpus();
}

#define COUNT_WITH(...) count_with((struct file[]){__VA_ARGS__}, sizeof((struct file[]){__VA_ARGS__}))

Test(cpu_count, affinity_decides_when_there_is_no_proc) {
    cr_assert_eq(COUNT_WITH({V2 "/cpu.max", "300000 100000\n"}), CPU_COUNT_IN_MASK);
}

Test(cpu_count, a_quota_is_reread_and_rounded_up) {
    const struct {
        const char *contents;
        uint32_t count;
    } quotas[] = {
        {"300001 100000\n", 4},
        {"1000 100000\n", 2},
        {"9900000 100000\n", CPU_COUNT_IN_MASK},
        {"max 100000\n", CPU_COUNT_IN_MASK},
        {"300000 0\n", CPU_COUNT_IN_MASK},
        {"300000", CPU_COUNT_IN_MASK},
        {"300000\n", CPU_COUNT_IN_MASK},
        {"", CPU_COUNT_IN_MASK},
    };
    cr_assert_eq(COUNT_WITH({CGROUP, "0::/\n"}, {V2 "/cpu.max", "300000 100000\n"}), 3);
    for (size_t i = 0; i < ARRAY_SIZE(quotas); i++) {
        files[1].contents = quotas[i].contents;
        cr_assert_eq(count_cpus(), quotas[i].count, "%s", quotas[i].contents);
    }
}

Test(cpu_count, the_lowest_ancestor_quota_applies) {
    cr_assert_eq(COUNT_WITH({CGROUP, "0::/a/b/c\n"}, {V2 "/a/b/c/cpu.max", "800000 100000\n"},
                            {V2 "/a/b/cpu.max", "max 100000\n"}, {V2 "/a/cpu.max", "250000 50000\n"},
                            {V2 "/cpu.max", "600000 100000\n"}),
                 5);
}

Test(cpu_count, a_container_has_its_quota_at_the_root) {
    cr_assert_eq(COUNT_WITH({CGROUP, "0::/docker/1f\n"}, {V2 "/cpu.max", "400000 100000\n"}), 4);
}

Test(cpu_count, version_1_is_found_among_other_controllers) {
    cr_assert_eq(COUNT_WITH({CGROUP, "5:cpuset:/x\n4:memory,pids:/x\n3:cpuacct,cpu:/a\n0::/\n"},
                            {V1 "/x/cpu.cfs_quota_us", "200000\n"}, {V1 "/x/cpu.cfs_period_us", "100000\n"},
                            {V1 "/a/cpu.cfs_quota_us", "350000\n"}, {V1 "/a/cpu.cfs_period_us", "50000\n"},
                            {V1 "/cpu.cfs_quota_us", "-1\n"}, {V1 "/cpu.cfs_period_us", "100000\n"}),
                 7);
}

Test(cpu_count, a_move_to_another_cgroup_is_followed) {
    cr_assert_eq(COUNT_WITH({CGROUP, "0::/a\n"}, {V2 "/a/cpu.max", "300000 100000\n"},
                            {V2 "/b/cpu.max", "600000 100000\n"}),
                 3);
    files[0].contents = "0::/b\n";
    cr_assert_eq(count_cpus(), 6);
}

Test(cpu_count, the_quota_is_kept_when_proc_becomes_unreadable) {
    cr_assert_eq(COUNT_WITH({CGROUP, "0::/\n"}, {V2 "/cpu.max", "300000 100000\n"}), 3);
    files[0].path = "/unmounted";
    cr_assert_eq(count_cpus(), 3);
}

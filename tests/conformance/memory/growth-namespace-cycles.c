// A process that alternates between running threads and joining namespaces uses a bounded amount of memory.
#include "memory_usage.h"

enum { WARM_UP_CYCLE_COUNT = 20, CYCLE_COUNT = 40, MAX_GROWTH_KIB = 1024 };
static int namespace_fds[2];

static void do_nothing(long unused) {}

static void run_cycles(int cycle_count) {
    for (int i = 0; i < cycle_count; i++) {
        run_threads(1, do_nothing);
        // A joined thread shares the file system context for a moment, which makes a mount namespace fail.
        WAIT_UNTIL(setns(namespace_fds[i % 2], 0) == 0, "setns failed with errno %d", errno);
    }
}

int main(void) {
    namespace_fds[0] = open("/proc/self/ns/uts", O_RDONLY);
    namespace_fds[1] = open("/proc/self/ns/mnt", O_RDONLY);
    // Joining a mount namespace leaves a chroot, and the new root may have no /proc.
    if (setns(namespace_fds[0], 0) || setns(namespace_fds[1], 0) || access("/proc/self", F_OK))
        return SKIP;
    run_cycles(WARM_UP_CYCLE_COUNT);
    long initial_kib = get_anonymous_kib();
    run_cycles(CYCLE_COUNT);
    long growth_kib = get_anonymous_kib() - initial_kib;
    CHECK(growth_kib <= MAX_GROWTH_KIB, "%d cycles added %ld KiB of anonymous memory, expected at most %d",
          CYCLE_COUNT, growth_kib, MAX_GROWTH_KIB);
}

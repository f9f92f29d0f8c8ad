// 200 dlopen/dlclose cycles of a library with 30 inline syscall sites grow memory by under 256 KiB.
#include "memory_usage.h"

#ifdef PLUGIN
#define CALL_GETPPID \
    __asm__ volatile("mov %1, %%eax; syscall" : "=a"(result) : "i"(SYS_getppid) : "rcx", "r11", "memory");
#define REPEAT_5(statement) statement statement statement statement statement
#define REPEAT_6(statement) statement statement statement statement statement statement

long run_syscall_sites(void) {
    long result;
    REPEAT_6(REPEAT_5(CALL_GETPPID))
    return result;
}
#else
#include <dlfcn.h>

enum { WARMUP_CYCLE_COUNT = 10, CYCLE_COUNT = 200, MAX_GROWTH_KIB = 256 };

static const char *plugin_path;

static void run_cycles(int cycle_count) {
    for (int i = 0; i < cycle_count; i++) {
        void *plugin = dlopen(plugin_path, RTLD_NOW);
        CHECK(plugin, "dlopen failed: %s", dlerror());
        long (*run_syscall_sites)(void) = dlsym(plugin, "run_syscall_sites");
        REQUIRE(run_syscall_sites && run_syscall_sites() == getppid());
        REQUIRE(dlclose(plugin) == 0);
    }
}

static void measure_growth(long id) {
    get_anonymous_kib();
    run_cycles(WARMUP_CYCLE_COUNT);
    long initial_kib = get_anonymous_kib();
    run_cycles(CYCLE_COUNT);
    long growth_kib = get_anonymous_kib() - initial_kib;
    CHECK(growth_kib < MAX_GROWTH_KIB, "anonymous memory grew by %ld KiB in %d cycles, expected under %d KiB",
          growth_kib, CYCLE_COUNT, MAX_GROWTH_KIB);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2);
    plugin_path = argv[1];
    run_threads(1, measure_growth);
}
#endif

// The GS base is per thread and is inherited by new threads, whether it was set by arch_prctl or by wrgsbase.
#include "calls.h"
#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <sys/auxv.h>

static long slots[MAX_THREADS];

static void expect_gs_base(long id) {
    long *base, value;
    REQUIRE(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0);
    CHECK(base == &slots[id], "thread %ld has GS base %p", id, (void *)base);
    __asm__ volatile("mov %%gs:0, %0" : "=r"(value) : : "memory");
    REQUIRE(value == id);
}

static void run_worker(long id) {
    slots[id] = id;
    if (id % 2)
        __asm__ volatile("wrgsbase %0" : : "r"(&slots[id]) : "memory");
    else
        REQUIRE(syscall(SYS_arch_prctl, ARCH_SET_GS, &slots[id]) == 0);
    sleep_ms(2);
    expect_gs_base(id);
    spin_ms(20);
    expect_gs_base(id);
    join_thread(start_thread(expect_gs_base, id));
    expect_gs_base(id);
}

static void expect_default_bases(long id) {
    long base, fs_base;
    sleep_ms(1);
    REQUIRE(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == 0);
    REQUIRE(syscall(SYS_arch_prctl, ARCH_GET_FS, &fs_base) == 0 &&
            fs_base == (long)__builtin_thread_pointer());
}

int main(void) {
    if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
        return SKIP;
    run_threads(get_thread_count(), run_worker);
    run_threads(get_thread_count(), expect_default_bases);
    expect_default_bases(0);
}

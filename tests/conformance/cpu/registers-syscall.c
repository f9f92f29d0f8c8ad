// An inline syscall instruction, blocking or not, changes only rax, rcx and r11: it preserves the other
// general registers, the vector registers, the carry flag and the red zone.
#include "check.h"

#define REGISTERS_0_15 "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#define REGISTERS_0_31 REGISTERS_0_15 ",16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"
// clang-format off
#define DEFINE_SYSCALL(reg, move, size, list) \
    __attribute__((noipa)) static int run_syscall_##reg(const char *in, char *out, long number, void *arg) { \
        __asm__ volatile(".irp i," list "\n" move " \\i*" #size "(%1), %%" #reg "\\i\n.endr\n" \
                         "syscall\n" \
                         ".irp i," list "\n" move " %%" #reg "\\i, \\i*" #size "(%2)\n.endr" \
                         : "+a"(number) : "r"(in), "r"(out), "D"(arg), "S"(0L) : "rcx", "r11", "memory"); \
        return size == 64 ? 32 * size : 16 * size; \
    }
DEFINE_SYSCALL(xmm, "movdqu", 16, REGISTERS_0_15)
DEFINE_SYSCALL(ymm, "vmovdqu", 32, REGISTERS_0_15)
DEFINE_SYSCALL(zmm, "vmovdqu64", 64, REGISTERS_0_31)
// clang-format on

static struct timespec short_delay = {0, 300000};

static void check_vector_registers(long seed, long number) {
    char in[2048], out[2048];
    for (int i = 0; i < ARRAY_SIZE(in); i++)
        in[i] = seed * 37 + i + i / 251;
    int size = (__builtin_cpu_supports("avx512f") ? run_syscall_zmm
                : __builtin_cpu_supports("avx")   ? run_syscall_ymm
                                                  : run_syscall_xmm)(in, out, number, &short_delay);
    for (int i = 0; i < size; i++)
        CHECK(in[i] == out[i], "syscall %ld changed byte %d of the vector registers", number, i);
}

static void check_general_registers(long seed) {
    register long r8 __asm__("r8") = seed + 8, r9 __asm__("r9") = seed + 9, r10 __asm__("r10") = seed + 10;
    register long carry __asm__("r11");
    long rdx = seed + 2, rsi = 0, result, red_zone_diff;
    void *rdi = &short_delay;
    __asm__ volatile("lea -128(%%rsp), %%rsp\n"
                     ".irp i," REGISTERS_0_15 "\n mov %%rbx, \\i*8-128(%%rsp)\n.endr\n"
                     "stc\n mov $35, %%eax\n syscall\n"
                     "mov $0, %%r11d\n setc %%r11b\n xor %%ecx, %%ecx\n"
                     ".irp i," REGISTERS_0_15
                     "\n xor %%rbx, \\i*8-128(%%rsp)\n or \\i*8-128(%%rsp), %%rcx\n.endr\n"
                     "lea 128(%%rsp), %%rsp"
                     : "=&a"(result), "=&c"(red_zone_diff), "=&r"(carry), "+D"(rdi), "+S"(rsi), "+d"(rdx),
                       "+r"(r8), "+r"(r9), "+r"(r10)
                     : "b"(seed)
                     : "memory");
    int is_preserved = rdi == &short_delay && !rsi && rdx == seed + 2 && r8 == seed + 8 && r9 == seed + 9 &&
                       r10 == seed + 10;
    CHECK(carry, "the syscall cleared the carry flag");
    CHECK(is_preserved, "the syscall changed an argument register");
    CHECK(!red_zone_diff, "the syscall wrote to the red zone");
    CHECK(result == 0, "nanosleep returned %ld", result);
}

static void run_worker(long id) {
    static const long numbers[] = {SYS_nanosleep, SYS_sched_yield, SYS_gettid, SYS_getppid};
    for (int round = 0; round < 100; round++) {
        check_vector_registers(id + round, numbers[round % 4]);
        check_general_registers(0x1234567800 + id * 1000 + round);
    }
}

int main(void) {
    run_threads(get_thread_count(), run_worker);
}

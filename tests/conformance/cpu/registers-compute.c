// Vector and x87 registers, the carry and direction flags, the red zone and errno are preserved across a long
// loop without calls, with more such threads than CPUs.
#include "check.h"

#define REGISTERS_0_15 "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"
#define REGISTERS_0_31 REGISTERS_0_15 ",16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31"

struct cpu_state {
    char vectors[2048];
    long red_zone[16], x87, flags;
};

// clang-format off
#define DEFINE_LOOP(reg, move, size, list) \
    __attribute__((noipa)) static int run_loop_##reg(const struct cpu_state *in, struct cpu_state *out, long iterations) { \
        __asm__ volatile("lea -128(%%rsp), %%rsp\n" \
                         ".irp i," list "\n" move " \\i*" #size "(%1), %%" #reg "\\i\n.endr\n" \
                         ".irp i," REGISTERS_0_15 "\n mov 2048+\\i*8(%1), %%rax\n mov %%rax, \\i*8-128(%%rsp)\n.endr\n" \
                         "fildq 2176(%1)\n stc\n std\n" \
                         ".p2align 4\n1: dec %0\n jnz 1b\n" \
                         "fistpq 2176(%2)\n" \
                         ".irp i," REGISTERS_0_15 "\n mov \\i*8-128(%%rsp), %%rax\n mov %%rax, 2048+\\i*8(%2)\n.endr\n" \
                         ".irp i," list "\n" move " %%" #reg "\\i, \\i*" #size "(%2)\n.endr\n" \
                         "pushf\n popq 2184(%2)\n cld\n lea 128(%%rsp), %%rsp" \
                         : "+&r"(iterations) : "r"(in), "r"(out) : "rax", "memory"); \
        return size == 64 ? 32 * size : 16 * size; \
    }
DEFINE_LOOP(xmm, "movdqu", 16, REGISTERS_0_15)
DEFINE_LOOP(ymm, "vmovdqu", 32, REGISTERS_0_15)
DEFINE_LOOP(zmm, "vmovdqu64", 64, REGISTERS_0_31)
// clang-format on

static pthread_barrier_t barrier;

static void run_worker(long id) {
    struct cpu_state in = {.x87 = 1000 + id}, out;
    for (int i = 0; i < ARRAY_SIZE(in.vectors); i++)
        in.vectors[i] = id * 37 + i + i / 251;
    for (int i = 0; i < ARRAY_SIZE(in.red_zone); i++)
        in.red_zone[i] = id * 100 + i + 1;
    pthread_barrier_wait(&barrier);
    errno = 1000 + id;
    int size = (__builtin_cpu_supports("avx512f") ? run_loop_zmm
                : __builtin_cpu_supports("avx")   ? run_loop_ymm
                                                  : run_loop_xmm)(&in, &out, 100000000);
    CHECK(errno == 1000 + id, "errno changed to %d during the loop", errno);
    CHECK(!memcmp(in.vectors, out.vectors, size), "a vector register changed during the loop");
    CHECK(!memcmp(in.red_zone, out.red_zone, sizeof in.red_zone), "the red zone changed during the loop");
    CHECK(in.x87 == out.x87, "an x87 register changed during the loop");
    CHECK((out.flags & 0x401) == 0x401, "the flags became %#lx during the loop", out.flags);
}

int main(void) {
    pthread_barrier_init(&barrier, NULL, get_thread_count() / 2);
    run_threads(get_thread_count() / 2, run_worker);
}

// A signal handler starts with xmm0 to xmm15 zeroed, not with the interrupted code's values.
#include "check.h"

#define FOR_EACH_XMM(instruction) ".irp index,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" instruction "\n.endr\n"

unsigned long entry_values[16][2];
volatile int handled_count;

// Written in assembly so that no compiler-generated instruction precedes the stores.
void save_registers(int sig, siginfo_t *info, void *context);
__asm__(".pushsection .text\n"
        "save_registers:\n" FOR_EACH_XMM(
            "movdqu %xmm\\index, entry_values + 16 * \\index(%rip)") "incl handled_count(%rip)\n"
                                                                     "ret\n"
                                                                     ".popsection");

static void check_registers(long unused) {
    static const unsigned long pattern[2] = {0x1122334455667788, 0x1122334455667788};
    long pid = getpid(), tid = gettid(), result = SYS_tgkill;
    __asm__ volatile(FOR_EACH_XMM("movdqu %[pattern], %%xmm\\index") "syscall"
                     : "+a"(result)
                     : "D"(pid), "S"(tid), "d"((long)SIGUSR1), [pattern] "m"(pattern)
                     : "rcx", "r11", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
                       "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
    REQUIRE(result == 0 && handled_count == 1);
    for (int i = 0; i < 16; i++)
        CHECK(!entry_values[i][0] && !entry_values[i][1],
              "xmm%d was %016lx%016lx on handler entry, expected 0", i, entry_values[i][1],
              entry_values[i][0]);
}

int main(void) {
    install_handler(SIGUSR1, save_registers, 0);
    run_threads(1, check_registers);
}

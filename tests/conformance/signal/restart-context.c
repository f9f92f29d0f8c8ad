// The ucontext of a handler that interrupts a restartable call holds the program's registers, with RIP at the
// syscall instruction. Without SA_RESTART, RIP is after it and RAX is -EINTR. The handler can change the
// result.
#include "calls.h"

enum { REPLACED_RESULT = 42, SYSCALL_SIZE = 2 };
extern const char read_site[];
static int fds[2];
static char byte;

__attribute__((noinline)) static long inline_read(long fd) {
    long result = SYS_read;
    __asm__ volatile("read_site: syscall"
                     : "+a"(result)
                     : "D"(fd), "S"(&byte), "d"(1L)
                     : "rcx", "r11", "memory");
    return result;
}

static void handle_signal(int sig, siginfo_t *info, void *context) {
    greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
    greg_t site = (greg_t)read_site;
    int restarting = sig == SIGUSR2;
    if (regs[REG_RIP] != (restarting ? site : site + SYSCALL_SIZE) || regs[REG_RAX] == REPLACED_RESULT)
        return;
    REQUIRE(regs[REG_RAX] == (restarting ? SYS_read : -EINTR));
    REQUIRE(regs[REG_RDI] == fds[0] && regs[REG_RSI] == (greg_t)&byte && regs[REG_RDX] == 1);
    regs[REG_RIP] = site + SYSCALL_SIZE;
    regs[REG_RAX] = REPLACED_RESULT;
}

int main(void) {
    REQUIRE(pipe(fds) == 0);
    install_handler(SIGUSR1, handle_signal, 0);
    install_handler(SIGUSR2, handle_signal, SA_RESTART);
    for (int i = 0; i < 6; i++) {
        long result = INTERRUPT_CALL(START_BLOCKED_CALL(inline_read, fds[0]), i % 2 ? SIGUSR1 : SIGUSR2);
        CHECK(result == REPLACED_RESULT, "round %d returned %ld", i, result);
    }
}

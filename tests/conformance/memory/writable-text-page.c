// A text page that the program has made readable, writable and executable stays writable after
// an inline syscall instruction on that page has run in a threaded process.
#include "check.h"

enum { PAGE_BYTES = 4096, CALL_COUNT = 10 };

__attribute__((noipa, aligned(PAGE_BYTES))) static long call_getppid(void) {
    long result;
    __asm__ volatile("mov %1, %%eax; syscall" : "=a"(result) : "i"(SYS_getppid) : "rcx", "r11", "memory");
    return result;
}

static void report_fault(int sig, siginfo_t *info, void *context) {
    FAIL("a store to the RWX text page at %p raised SIGSEGV with si_code %d", info->si_addr, info->si_code);
}

static void call_and_store(long id) {
    volatile char *page = (volatile char *)call_getppid;
    for (int i = 0; i < CALL_COUNT; i++) {
        REQUIRE(call_getppid() == getppid());
        page[0] = page[0];
    }
}

int main(void) {
    if (mprotect((void *)call_getppid, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC))
        return SKIP;
    install_handler(SIGSEGV, report_fault, 0);
    run_threads(1, call_and_store);
}

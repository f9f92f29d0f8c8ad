// The ucontext of a SIGSEGV handler points to the faulting instruction. The handler can sleep and then make
// the page readable, edit the registers and mask in the ucontext, or siglongjmp out.
#include "check.h"
#include <setjmp.h>
#include <ucontext.h>

enum { UNPROTECT, EDIT, JUMP };
static __thread int recovery;
static __thread long *page;
static __thread sigjmp_buf jump_buffer;

// Returns *address plus xmm0, which is 0 unless the handler changes it.
long load_word(long *address);
extern char load_fault[], load_resume[];
__asm__(".pushsection .text\n"
        "load_word: pxor %xmm0, %xmm0\n"
        "load_fault: mov (%rdi), %rax\n"
        "load_resume: movq %xmm0, %rdx\n add %rdx, %rax\n ret\n"
        ".popsection");

static void handle_fault(int sig, siginfo_t *info, void *arg) {
    ucontext_t *context = arg;
    greg_t *regs = context->uc_mcontext.gregs;
    CHECK(info->si_addr == page && info->si_code == SEGV_ACCERR, "wrong fault address or code");
    CHECK(regs[REG_RIP] == (greg_t)load_fault && regs[REG_RDI] == (greg_t)page,
          "RIP or RDI in the ucontext differs from the faulting instruction's");
    sleep_ms(1);
    CHECK(is_signal_blocked(SIGSEGV), "SIGSEGV is not blocked in its own handler");
    if (recovery == JUMP)
        siglongjmp(jump_buffer, 1);
    if (recovery == UNPROTECT)
        mprotect(page, 4096, PROT_READ);
    if (recovery == EDIT) {
        regs[REG_RIP] = (greg_t)load_resume;
        regs[REG_RAX] = (greg_t)page;
        context->uc_mcontext.fpregs->_xmm[0].element[0] = 5;
        sigaddset(&context->uc_sigmask, SIGUSR1);
    }
}

static void run_worker(long id) {
    page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = id;
    for (volatile int round = 0; round < 15; round++) {
        mprotect(page, 4096, PROT_NONE);
        recovery = (round + id) % 3;
        if (recovery == UNPROTECT)
            CHECK(load_word(page) == id, "the retried load returned the wrong value");
        if (recovery == EDIT)
            CHECK(load_word(page) == (long)page + 5, "edits to the registers were lost");
        if (recovery == JUMP && !sigsetjmp(jump_buffer, 1))
            load_word(page), FAIL("the handler did not call siglongjmp");
        CHECK(!is_signal_blocked(SIGSEGV) && is_signal_blocked(SIGUSR1) == (recovery == EDIT),
              "wrong mask after recovery %d", recovery);
        change_signal_mask(SIG_UNBLOCK, SIGUSR1);
    }
}

int main(void) {
    install_handler(SIGSEGV, handle_fault, 0);
    run_threads(get_thread_count(), run_worker);
}

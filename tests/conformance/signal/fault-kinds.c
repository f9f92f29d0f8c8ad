// Each kind of fault, and SIGXFSZ, is delivered to the thread that caused it, with the expected si_code. A
// fault whose signal is blocked or ignored kills the process.
#include "calls.h"
#include <setjmp.h>
#include <sys/resource.h>

static const struct {
    int sig, code;
} kinds[] = {
    {SIGFPE, FPE_INTDIV}, {SIGILL, ILL_ILLOPN},   {SIGTRAP, SI_KERNEL},
    {SIGBUS, BUS_ADRERR}, {SIGSEGV, SEGV_ACCERR}, {SIGXFSZ, SI_USER},
};
enum { FILE_LIMIT = 1 << 30 };
static volatile char *page_beyond_eof, *inaccessible_page;
static int file;
static __thread sigjmp_buf jump_buffer;
static __thread int kind_index = -1;

static void trigger_fault(long sig) {
    switch (sig) {
    case SIGFPE:
        __asm__ volatile("xor %%ecx, %%ecx; div %%ecx" ::: "rax", "rcx", "rdx", "memory");
        break;
    case SIGILL:
        __asm__ volatile("ud2" ::: "memory");
        break;
    case SIGTRAP:
        __asm__ volatile("int3" ::: "memory");
        break;
    case SIGBUS:
        *page_beyond_eof = 1;
        break;
    case SIGSEGV:
        *inaccessible_page = 1;
        break;
    default:
        REQUIRE(pwrite(file, "x", 1, FILE_LIMIT) < 0);
    }
    FAIL("signal %ld was not raised", sig);
}

static void handle_fault(int sig, siginfo_t *info, void *context) {
    CHECK(kind_index >= 0 && sig == kinds[kind_index].sig, "signal %d was delivered to the wrong thread",
          sig);
    CHECK(info->si_code == kinds[kind_index].code, "signal %d has code %d", sig, info->si_code);
    REQUIRE(sig != SIGBUS || info->si_addr == page_beyond_eof);
    siglongjmp(jump_buffer, 1);
}

static void run_worker(long id) {
    for (kind_index = 0; kind_index < ARRAY_SIZE(kinds); kind_index++, sleep_ms(1))
        if (!sigsetjmp(jump_buffer, 1))
            trigger_fault(kinds[kind_index].sig);
}

static void expect_termination(int sig, int blocked) {
    pid_t pid = fork_checked();
    if (!pid) {
        start_idle_thread();
        if (blocked)
            change_signal_mask(SIG_BLOCK, sig);
        else
            signal(sig, SIG_IGN);
        join_thread(start_thread(trigger_fault, sig));
    }
    wait_for_child(pid, sig);
}

int main(void) {
    file = memfd_create("empty", 0);
    page_beyond_eof = mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, file, 0);
    inaccessible_page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    if (setrlimit(RLIMIT_FSIZE, &(struct rlimit){FILE_LIMIT, FILE_LIMIT}))
        return SKIP;
    for (int i = 0; i < ARRAY_SIZE(kinds); i++)
        install_handler(kinds[i].sig, handle_fault, 0);
    run_threads(get_thread_count(), run_worker);
    for (int blocked = 0; blocked < 2; blocked++) {
        expect_termination(SIGSEGV, blocked);
        expect_termination(SIGILL, blocked);
    }
}

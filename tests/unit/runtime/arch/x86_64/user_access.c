// The routines that access addresses which the program supplied, and that must fail on an invalid pointer.
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/arch/arch.h"
#include "runtime/base/allocator.h"
#include "tests/unit/support.h"

enum { X87_AND_SSE = 3, MXCSR_OFFSET = 24, ROUND_TO_ZERO = 0x6000 };

// Three consecutive pages.
static char *writable, *read_only, *inaccessible;

static void handle_fault(int signal, siginfo_t *info, void *context) {
    (void)signal;
    (void)info;
    if (!context_recover_access(context))
        abort();
}

static void set_up(void) {
    writable = pages_map(3 * PAGE_BYTES);
    read_only = writable + PAGE_BYTES;
    inaccessible = read_only + PAGE_BYTES;
    cr_assert_eq(mprotect(read_only, PAGE_BYTES, PROT_READ), 0);
    cr_assert_eq(mprotect(inaccessible, PAGE_BYTES, PROT_NONE), 0);
    const struct sigaction action = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO};
    cr_assert_eq(sigaction(SIGSEGV, &action, NULL), 0);
}

TestSuite(user_access, .init = set_up);

Test(user_access, copies_exactly_the_requested_bytes) {
    char from[200];
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (char)(i + 1);
    for (size_t size = 0; size < sizeof from; size++) {
        memset(writable, 0, PAGE_BYTES);
        require(user_copy(writable + 1, from, size));
        require(!writable[0] && !memcmp(writable + 1, from, size) && !writable[size + 1]);
    }
}

Test(user_access, a_copy_fails_only_if_it_reaches_a_protected_page) {
    cr_assert(user_copy(NULL, NULL, 0));
    for (size_t size = 1; size < 200; size++) {
        require(user_copy(writable, inaccessible - size, size));
        require(!user_copy(writable, inaccessible - size + 1, size));
        require(user_copy(read_only - size, writable, size));
        require(!user_copy(read_only - size + 1, writable, size));
    }
}

Test(user_access, loads_and_stores_words) {
    uint32_t words[2] = {1, 2};
    uint32_t value32;
    uint64_t value64;
    cr_assert(user_store32(words, 7));
    cr_assert(user_load32(words, &value32) && value32 == 7);
    cr_assert(user_load64(words, &value64) && value64 == (2UL << 32 | 7));
}

Test(user_access, a_swap_leaves_the_old_value_whether_or_not_it_matched) {
    uint32_t word = 1;
    uint32_t expected = 2;
    cr_assert(user_compare_swap32(&word, &expected, 3) && word == 1 && expected == 1);
    cr_assert(user_compare_swap32(&word, &expected, 3) && word == 3 && expected == 1);
}

Test(user_access, invalid_pointers_fail) {
    uint32_t value32 = 0;
    uint64_t value64;
    void *const invalid[] = {NULL, inaccessible, (void *)(1UL << 63)};
    for (size_t i = 0; i < ARRAY_SIZE(invalid); i++) {
        cr_assert_not(user_load32(invalid[i], &value32));
        cr_assert_not(user_load64(invalid[i], &value64));
        cr_assert_not(user_store32(invalid[i], 0));
        cr_assert_not(user_compare_swap32(invalid[i], &value32, 0));
        cr_assert_not(user_xsave(invalid[i], X87_AND_SSE));
        cr_assert_not(user_xrstor(invalid[i], X87_AND_SSE));
        cr_assert_not(user_fxrstor(invalid[i]));
    }
    cr_assert_not(user_load64(inaccessible - 4, &value64));
    cr_assert_not(user_store32((uint32_t *)read_only, 0));
    cr_assert_not(user_compare_swap32((uint32_t *)read_only, &value32, 1));
}

Test(user_access, restores_saved_state_unless_the_cpu_rejects_it) {
    uint32_t *mxcsr = (uint32_t *)(writable + MXCSR_OFFSET);
    cr_assert(user_xsave(writable, X87_AND_SSE));
    cr_assert_eq(*mxcsr, __builtin_ia32_stmxcsr());
    *mxcsr = MXCSR_DEFAULT | ROUND_TO_ZERO;
    cr_assert(user_xrstor(writable, X87_AND_SSE));
    cr_assert_eq(__builtin_ia32_stmxcsr() & ROUND_TO_ZERO, ROUND_TO_ZERO);
    *mxcsr = MXCSR_DEFAULT;
    cr_assert(user_fxrstor(writable));
    cr_assert_eq(__builtin_ia32_stmxcsr() & ROUND_TO_ZERO, 0);
    *mxcsr = UINT32_MAX;
    cr_assert_not(user_xrstor(writable, X87_AND_SSE));
    cr_assert_not(user_fxrstor(writable));
}

Test(user_access, other_faults_are_not_recovered) {
    ucontext_t context = {0};
    context.uc_mcontext.gregs[REG_RIP] = (greg_t)sys_clone;
    cr_assert_not(context_recover_access(&context));
    cr_assert_eq(context.uc_mcontext.gregs[REG_RIP], (greg_t)sys_clone);
}

#include "syscall_shims/seccomp/m_start.h"

#include <sched.h>
#include <string.h>
#include <sys/prctl.h>

#include "syscall_shims/seccomp/filter_state.h"

extern const char __ehdr_start[], __etext[];

enum { UNUSED_ARGUMENT = 5 }; // by each of the allowed syscalls; the prefix requires that it is 0

#define LOAD_WORD(member, index) \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member) + (index) * sizeof(uint32_t))

// The instruction at `index`, which continues at the index `if_true` or `if_false`.
#define JUMP(index, test, value, if_true, if_false) \
    [index] = BPF_JUMP(BPF_JMP | (test) | BPF_K, value, (if_true) - (index)-1, (if_false) - (index)-1)

static bool may_allow_call(const struct seccomp_filter *filter, long number, long first_argument) {
    uint32_t action = seccomp_filter_evaluate(filter, number, (const long[6]){first_argument}, 0);
    return seccomp_action_allows(action) || seccomp_action_is_supervised(action);
}

void m_start_add_filter_prefix(struct seccomp_filter *filter) {
    enum { ALLOW = 19, ORIGINAL };
    uintptr_t start = (uintptr_t)__ehdr_start;
    uintptr_t end = (uintptr_t)__etext;
    bool allows_threads =
        may_allow_call(filter, __NR_clone3, 0) || may_allow_call(filter, __NR_clone, M_CLONE_FLAGS);
    const struct sock_filter prefix[] = {
        LOAD_WORD(instruction_pointer, 1),
        JUMP(1, BPF_JEQ, (uint32_t)(start >> 32), 3, 2),
        JUMP(2, BPF_JEQ, (uint32_t)(end >> 32), 3, ORIGINAL),
        LOAD_WORD(instruction_pointer, 0),
        BPF_STMT(BPF_ALU | BPF_SUB | BPF_K, (uint32_t)start),
        JUMP(5, BPF_JGE, (uint32_t)(end - start), ORIGINAL, 6),
        LOAD_WORD(arch, 0),
        JUMP(7, BPF_JEQ, NATIVE_AUDIT_ARCH, 8, ORIGINAL),
        LOAD_WORD(args[UNUSED_ARGUMENT], 0),
        JUMP(9, BPF_JEQ, 0, 10, ORIGINAL),
        LOAD_WORD(nr, 0),
        JUMP(11, BPF_JEQ, __NR_rt_sigprocmask, ALLOW, 12),
        JUMP(12, BPF_JEQ, __NR_sigaltstack, ALLOW, 13),
        JUMP(13, BPF_JEQ, __NR_clone, allows_threads ? 17 : ORIGINAL, 14),
        JUMP(14, BPF_JEQ, __NR_prctl, 15, ORIGINAL),
        LOAD_WORD(args[0], 0),
        JUMP(16, BPF_JEQ, PR_SET_SYSCALL_USER_DISPATCH, ALLOW, ORIGINAL),
        LOAD_WORD(args[0], 0),
        JUMP(18, BPF_JSET, CLONE_THREAD, ALLOW, ORIGINAL),
        [ALLOW] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        [ORIGINAL] = BPF_STMT(BPF_LD | BPF_IMM, 0), // the accumulator's initial value
    };
    if (filter->is_strict || filter->length + ARRAY_SIZE(prefix) > BPF_MAXINSNS)
        return;
    memmove(filter->code + ARRAY_SIZE(prefix), filter->code, filter->length * sizeof *filter->code);
    memcpy(filter->code, prefix, sizeof prefix);
    filter->length += ARRAY_SIZE(prefix);
}

bool m_start_is_allowed(const struct m *m, unsigned long clone_flags) {
    return seccomp_allows_on_m(m, __NR_clone, (const long[6]){(long)clone_flags}) &&
           seccomp_allows_on_m(m, __NR_rt_sigprocmask, (const long[6]){SIG_SETMASK}) &&
           seccomp_allows_on_m(m, __NR_sigaltstack, (const long[6]){0}) &&
           seccomp_allows_on_m(m, __NR_prctl,
                               (const long[6]){PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON});
}

void m_start_bypass_prefix(long number, long arg[6]) {
    if (number == __NR_rt_sigprocmask || number == __NR_sigaltstack || number == __NR_clone ||
        number == __NR_prctl)
        arg[UNUSED_ARGUMENT] |= 1;
}

#include "syscall_shims/seccomp/filter.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>

#include "syscall_shims/core/user_memory.h"

enum {
    DATA_WORDS = sizeof(struct seccomp_data) / 4,
    KNOWN_WORDS = 3,
    FIRST_ARGUMENT_WORD = 4,
    ANY_ARGUMENT = -1
};

// The syscalls that goro makes for itself under any filter, with their first argument where that is fixed.
static const struct required_syscall {
    int number;
    long first_argument;
} required_syscalls[] = {
    {__NR_futex, ANY_ARGUMENT},
    {__NR_mmap, ANY_ARGUMENT},
    {__NR_munmap, ANY_ARGUMENT},
    {__NR_mremap, ANY_ARGUMENT},
    {__NR_mprotect, ANY_ARGUMENT},
    {__NR_madvise, ANY_ARGUMENT},
    {__NR_munlock, ANY_ARGUMENT},
    {__NR_membarrier, ANY_ARGUMENT},
    {__NR_clone, M_CLONE_FLAGS},
    {__NR_exit, ANY_ARGUMENT},
    {__NR_sigaltstack, ANY_ARGUMENT},
    {__NR_rt_sigaction, ANY_ARGUMENT},
    {__NR_rt_sigprocmask, ANY_ARGUMENT},
    {__NR_rt_sigreturn, ANY_ARGUMENT},
    {__NR_rt_sigpending, ANY_ARGUMENT},
    {__NR_rt_sigtimedwait, ANY_ARGUMENT},
    {__NR_rt_tgsigqueueinfo, ANY_ARGUMENT},
    {__NR_rt_sigqueueinfo, ANY_ARGUMENT},
    {__NR_tgkill, ANY_ARGUMENT},
    {__NR_gettid, ANY_ARGUMENT},
    {__NR_getpid, ANY_ARGUMENT},
    {__NR_getuid, ANY_ARGUMENT},
    {__NR_getrusage, ANY_ARGUMENT},
    {__NR_prlimit64, 0},
    {__NR_clock_gettime, ANY_ARGUMENT},
    {__NR_sched_yield, ANY_ARGUMENT},
    {__NR_sched_getaffinity, ANY_ARGUMENT},
    {__NR_sched_getattr, ANY_ARGUMENT},
    {__NR_sched_setaffinity, ANY_ARGUMENT},
    {__NR_epoll_create1, ANY_ARGUMENT},
    {__NR_epoll_ctl, ANY_ARGUMENT},
    {__NR_epoll_wait, ANY_ARGUMENT},
    {__NR_epoll_pwait2, ANY_ARGUMENT},
    {__NR_poll, ANY_ARGUMENT},
    {__NR_ppoll, ANY_ARGUMENT},
    {__NR_pselect6, ANY_ARGUMENT},
    {__NR_preadv2, ANY_ARGUMENT},
    {__NR_pwritev2, ANY_ARGUMENT},
    {__NR_recvfrom, ANY_ARGUMENT},
    {__NR_sendto, ANY_ARGUMENT},
    {__NR_recvmsg, ANY_ARGUMENT},
    {__NR_sendmsg, ANY_ARGUMENT},
    {__NR_getsockopt, ANY_ARGUMENT},
    {__NR_fcntl, ANY_ARGUMENT},
    {__NR_ioctl, ANY_ARGUMENT},
    {__NR_fstat, ANY_ARGUMENT},
    {__NR_stat, ANY_ARGUMENT},
    {__NR_openat, ANY_ARGUMENT},
    {__NR_read, ANY_ARGUMENT},
    {__NR_pread64, ANY_ARGUMENT},
    {__NR_close, ANY_ARGUMENT},
    {__NR_close_range, ANY_ARGUMENT},
    {__NR_signalfd4, ANY_ARGUMENT},
    {__NR_eventfd2, ANY_ARGUMENT},
    {__NR_timerfd_create, ANY_ARGUMENT},
    {__NR_timerfd_settime, ANY_ARGUMENT},
    {__NR_get_robust_list, ANY_ARGUMENT},
    {__NR_set_robust_list, ANY_ARGUMENT},
    {__NR_rseq, ANY_ARGUMENT},
    {__NR_prctl, PR_SET_SYSCALL_USER_DISPATCH},
    {__NR_prctl, PR_SET_NAME},
    {__NR_prctl, PR_GET_NAME},
    {__NR_prctl, PR_GET_SECCOMP},
    {__NR_prctl, PR_GET_TIMERSLACK},
    {__NR_prctl, PR_SET_TIMERSLACK},
    {__NR_prctl, PR_GET_TID_ADDRESS},
};

struct bpf_state {
    uint32_t a, x, memory[BPF_MEMWORDS];
    uint32_t data[DATA_WORDS];
    uint32_t words_read; // a bit for each of `data`
};

static uint32_t load_operand(struct bpf_state *state, struct sock_filter instruction) {
    switch (BPF_MODE(instruction.code)) {
    case BPF_ABS:
        state->words_read |= 1U << instruction.k / 4 % DATA_WORDS;
        return state->data[instruction.k / 4 % DATA_WORDS];
    case BPF_MEM:
        return state->memory[instruction.k % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof state->data;
    default:
        return instruction.k;
    }
}

static uint32_t compute_alu_result(unsigned operation, uint32_t a, uint32_t b) {
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return a / b;
    case BPF_OR:
        return a | b;
    case BPF_AND:
        return a & b;
    case BPF_XOR:
        return a ^ b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    default:
        return -a;
    }
}

static uint32_t get_jump_offset(struct sock_filter instruction, uint32_t a, uint32_t b) {
    unsigned test = BPF_OP(instruction.code);
    if (test == BPF_JA)
        return instruction.k;
    bool is_taken = (test == BPF_JEQ && a == b) || (test == BPF_JGT && a > b) ||
                    (test == BPF_JGE && a >= b) || (test == BPF_JSET && a & b);
    return is_taken ? instruction.jt : instruction.jf;
}

// Memory-safe for a program that the kernel has not validated.
static uint32_t run_filter(const struct seccomp_filter *filter, struct bpf_state *state) {
    state->a = state->x = 0;
    for (uint64_t pc = 0; pc < filter->length; pc++) {
        struct sock_filter instruction = filter->code[pc];
        uint32_t operand = BPF_SRC(instruction.code) == BPF_X ? state->x : instruction.k;
        switch (BPF_CLASS(instruction.code)) {
        case BPF_LD:
            state->a = load_operand(state, instruction);
            break;
        case BPF_LDX:
            state->x = load_operand(state, instruction);
            break;
        case BPF_ST:
        case BPF_STX:
            state->memory[instruction.k % BPF_MEMWORDS] =
                BPF_CLASS(instruction.code) == BPF_ST ? state->a : state->x;
            break;
        case BPF_ALU:
            if (BPF_OP(instruction.code) == BPF_DIV && !operand)
                return SECCOMP_RET_KILL_THREAD;
            state->a = compute_alu_result(BPF_OP(instruction.code), state->a, operand);
            break;
        case BPF_JMP:
            pc += get_jump_offset(instruction, state->a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(instruction.code) == BPF_A ? state->a : instruction.k;
        default:
            state->a = state->x = BPF_MISCOP(instruction.code) == BPF_TAX ? state->a : state->x;
        }
    }
    return SECCOMP_RET_KILL_THREAD;
}

static uint32_t run_filter_chain(const struct seccomp_filter *filter, long number, const long arg[6],
                                 uintptr_t pc, uint32_t *words_read) {
    struct bpf_state state = {
        .data = {(uint32_t)number, NATIVE_AUDIT_ARCH, (uint32_t)pc, (uint32_t)(pc >> 32)}};
    memcpy(&state.data[FIRST_ARGUMENT_WORD], arg, 6 * sizeof *arg);
    uint32_t action = SECCOMP_RET_ALLOW;
    for (; filter; filter = filter->previous) {
        bool is_allowed_in_strict_mode =
            number == __NR_read || number == __NR_write || number == __NR_exit || number == __NR_rt_sigreturn;
        uint32_t filter_action = is_allowed_in_strict_mode ? SECCOMP_RET_ALLOW : SECCOMP_RET_KILL_THREAD;
        if (!filter->is_strict)
            filter_action = run_filter(filter, &state);
        if ((int32_t)(filter_action & SECCOMP_RET_ACTION_FULL) < (int32_t)(action & SECCOMP_RET_ACTION_FULL))
            action = filter_action;
    }
    *words_read = state.words_read;
    return action;
}

uint32_t seccomp_filter_evaluate(const struct seccomp_filter *filter, long number, const long arg[6],
                                 uintptr_t pc) {
    uint32_t unused;
    return run_filter_chain(filter, number, arg, pc, &unused);
}

// A filter that reads an argument whose value varies is assumed to forbid the syscall.
static bool allows_runtime(const struct seccomp_filter *filter) {
    for (const struct required_syscall *required = required_syscalls;
         required < required_syscalls + ARRAY_SIZE(required_syscalls); required++) {
        uint32_t known_words =
            KNOWN_WORDS | (required->first_argument == ANY_ARGUMENT ? 0 : 3U << FIRST_ARGUMENT_WORD);
        uint32_t words_read;
        if (!seccomp_action_allows(run_filter_chain(
                filter, required->number, (const long[6]){required->first_argument}, 0, &words_read)) ||
            words_read & ~known_words)
            return false;
    }
    return true;
}

static const size_t FILTER_BYTES = sizeof(struct seccomp_filter) + BPF_MAXINSNS * sizeof(struct sock_filter);

struct seccomp_filter *seccomp_filter_alloc(void) {
    return pages_map_persistent(FILTER_BYTES);
}

void seccomp_filter_free(struct seccomp_filter *filter) {
    pages_unmap(filter, FILTER_BYTES);
}

static bool requests_strict_mode(long number, const long arg[6]) {
    return number == __NR_prctl ? arg[1] == SECCOMP_MODE_STRICT
                                : (unsigned)arg[0] == SECCOMP_SET_MODE_STRICT && !(unsigned)arg[1] && !arg[2];
}

// libseccomp probes for features with a null program.
bool seccomp_is_install_request(long number, const long arg[6]) {
    bool is_filter_mode =
        number == __NR_prctl ? arg[1] == SECCOMP_MODE_FILTER : (unsigned)arg[0] == SECCOMP_SET_MODE_FILTER;
    return requests_strict_mode(number, arg) || (is_filter_mode && arg[2]);
}

bool seccomp_filter_copy_from_user(struct seccomp_filter *filter, long number, const long arg[6],
                                   const struct seccomp_filter *previous) {
    bool is_strict = requests_strict_mode(number, arg);
    struct sock_fprog program = {0};
    if (!is_strict && !(user_read(&program, arg[2]) && program.len && program.len <= BPF_MAXINSNS))
        return false;
    *filter = (struct seccomp_filter){.previous = previous,
                                      .number = number,
                                      .flags = number == __NR_prctl ? 0 : (unsigned)arg[1],
                                      .is_strict = is_strict,
                                      .length = program.len};
    if (!user_copy(filter->code, program.filter, program.len * sizeof *filter->code))
        return false;
    filter->allows_runtime = allows_runtime(filter);
    return true;
}

static bool is_return(struct sock_filter instruction, uint32_t action) {
    return instruction.code == (BPF_RET | BPF_K) && (instruction.k & SECCOMP_RET_ACTION_FULL) == action;
}

static bool allows_at(const struct seccomp_filter *filter, uint64_t pc) {
    return pc < filter->length && is_return(filter->code[pc], SECCOMP_RET_ALLOW);
}

// Replaces each instruction that can lead only to SECCOMP_RET_ALLOW with that return. Jumps go forward.
static void fold_allowing_paths(struct seccomp_filter *filter) {
    for (uint64_t next = filter->length; next; next--) {
        struct sock_filter *instruction = &filter->code[next - 1];
        bool is_jump = BPF_CLASS(instruction->code) == BPF_JMP;
        bool is_branch = is_jump && BPF_OP(instruction->code) != BPF_JA;
        if (is_branch ? allows_at(filter, next + instruction->jt) && allows_at(filter, next + instruction->jf)
                      : BPF_CLASS(instruction->code) != BPF_RET &&
                            allows_at(filter, next + (is_jump ? instruction->k : 0)))
            *instruction = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    }
}

static void copy_notifying_part(struct seccomp_filter *part, const struct seccomp_filter *filter) {
    *part = *filter;
    for (size_t pc = 0; pc < filter->length; pc++) {
        part->code[pc] = filter->code[pc];
        if (part->code[pc].code == (BPF_RET | BPF_K) && !is_return(part->code[pc], SECCOMP_RET_USER_NOTIF))
            part->code[pc].k = SECCOMP_RET_ALLOW;
    }
}

bool seccomp_filter_split_listener(struct seccomp_filter *filter, struct seccomp_filter *listener_part) {
    for (size_t pc = 0; pc < filter->length; pc++)
        if (filter->code[pc].code == (BPF_RET | BPF_A))
            return false;
    copy_notifying_part(listener_part, filter);
    fold_allowing_paths(listener_part);
    if (!allows_runtime(listener_part))
        return false;
    // The unfolded copy is installed, because the kernel accepts it exactly if it accepts `filter`.
    copy_notifying_part(listener_part, filter);
    listener_part->allows_runtime = true;
    for (size_t pc = 0; pc < filter->length; pc++)
        if (is_return(filter->code[pc], SECCOMP_RET_USER_NOTIF))
            filter->code[pc].k = SECCOMP_RET_ALLOW;
    filter->previous = listener_part;
    filter->flags &= SECCOMP_FILTER_FLAG_LOG | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    return true;
}

bool seccomp_filter_has_ancestor(const struct seccomp_filter *filter, const struct seccomp_filter *ancestor) {
    while (filter && filter != ancestor)
        filter = filter->previous;
    return filter == ancestor;
}

long seccomp_filter_install(const struct seccomp_filter *filter) {
    const struct sock_fprog program = {filter->length, (struct sock_filter *)filter->code};
    const struct sock_fprog *code = filter->is_strict ? NULL : &program;
    if (filter->number == __NR_prctl)
        return SYS(prctl, PR_SET_SECCOMP, code ? SECCOMP_MODE_FILTER : SECCOMP_MODE_STRICT, code);
    unsigned flags = filter->flags & ~(unsigned)(SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_TSYNC_ESRCH);
    return SYS(seccomp, code ? SECCOMP_SET_MODE_FILTER : SECCOMP_SET_MODE_STRICT, flags, code);
}

// Inspecting and redirecting the code that a signal has interrupted.
#include "runtime/arch/arch.h"

extern const char context_resume_check[], context_resume_end[];
extern const char user_access_start[], user_access_failed[];

// An entry that RECORD_CODE_RANGE emits.
struct code_range {
    int32_t start; // relative to this member's address
    int32_t length;
};
__attribute__((weak)) extern const struct code_range __start_goro_accesses[], __stop_goro_accesses[],
    __start_goro_calls[], __stop_goro_calls[];

static const uint8_t frame_order[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8,  REG_R9,
                                      REG_RAX, REG_RBX, REG_RBP, REG_R12, REG_R13, REG_R14,
                                      REG_R15, REG_RSP, REG_RIP, REG_EFL, REG_RCX, REG_R11};
_Static_assert(ARRAY_SIZE(frame_order) == sizeof(struct frame) / sizeof(long),
               "frame_order needs one entry for each member of struct frame");

void frame_from_gregs(struct frame *frame, const greg_t *registers) {
    for (size_t i = 0; i < ARRAY_SIZE(frame_order); i++)
        ((long *)frame)[i] = registers[frame_order[i]];
}

void frame_to_gregs(const struct frame *frame, greg_t *registers) {
    for (size_t i = 0; i < ARRAY_SIZE(frame_order); i++)
        registers[frame_order[i]] = ((const long *)frame)[i];
}

static struct context *get_context(struct g *g) {
    return (struct context *)((char *)g + G_CONTEXT);
}

static greg_t get_m_stack_top(const struct g *g) {
    const char *m = *(const char *const *)((const char *)g + G_M);
    return *(const greg_t *)(m + M_STACK_TOP);
}

static void redirect_to_m_stack(greg_t *registers, struct g *g, void (*entry)(struct g *g)) {
    registers[REG_RIP] = (greg_t)entry;
    registers[REG_RDI] = (greg_t)g;
    registers[REG_RSP] = get_m_stack_top(g);
    registers[REG_EFL] &= ~EFLAGS_MODES;
}

void context_capture(ucontext_t *interrupted, struct g *g, uint8_t form, void (*entry)(struct g *g)) {
    frame_from_gregs(&get_context(g)->frame, interrupted->uc_mcontext.gregs);
    get_context(g)->form = form;
    redirect_to_m_stack(interrupted->uc_mcontext.gregs, g, entry);
}

void context_leave_handler(const ucontext_t *captured) {
    enum { FEATURES_OFFSET = 472 };
    const greg_t *registers = captured->uc_mcontext.gregs;
    const char *xstate = (const char *)captured->uc_mcontext.fpregs;
    user_xrstor(xstate, *(const uint64_t *)(xstate + FEATURES_OFFSET));
    __asm__ volatile("mov %0, %%rsp; jmp *%1"
                     :
                     : "r"(registers[REG_RSP]), "r"(registers[REG_RIP]), "D"(registers[REG_RDI]));
    __builtin_unreachable();
}

static bool is_between(greg_t pc, const char *start, const char *end) {
    return pc >= (greg_t)start && pc < (greg_t)end;
}

bool context_is_resuming(uintptr_t pc) {
    return is_between((greg_t)pc, context_resume_check, context_resume_end);
}

static greg_t get_range_start(const struct code_range *range) {
    return (greg_t)range + range->start;
}

static const struct code_range *find_code_range(greg_t pc, const struct code_range *first,
                                                const struct code_range *end) {
    for (const struct code_range *range = first; range < end; range++)
        if (pc >= get_range_start(range) && pc < get_range_start(range) + range->length)
            return range;
    return NULL;
}

void context_restart_check(ucontext_t *interrupted, struct g *g) {
    greg_t *registers = interrupted->uc_mcontext.gregs;
    const struct code_range *call =
        find_code_range(registers[REG_RIP], __start_goro_calls, __stop_goro_calls);
    if (context_is_resuming((uintptr_t)registers[REG_RIP])) {
        redirect_to_m_stack(registers, g, context_resume);
    } else if (call) {
        bool has_started = registers[REG_RCX];
        registers[REG_RIP] = get_range_start(call) + (has_started ? call->length : 0);
        if (has_started)
            registers[REG_RAX] = SYS_RESTARTABLE;
    }
}

bool context_recover_access(ucontext_t *interrupted) {
    greg_t *pc = &interrupted->uc_mcontext.gregs[REG_RIP];
    const struct code_range *access = find_code_range(*pc, __start_goro_accesses, __stop_goro_accesses);
    if (access)
        *pc = get_range_start(access) + access->length;
    else if (is_between(*pc, user_access_start, user_access_failed))
        *pc = (greg_t)user_access_failed;
    else
        return false;
    return true;
}

#include "preload/entry/arch/x86_64/single_step.h"

#include "preload/entry/syscall_entry.h"
#include "preload/patch/patch.h"

extern const char syscall_entry_yield[];

// The trap is at the first instruction of an entry point. The call is made in FORM_INTERRUPTED, because only
// iretq sets the trap flag without trapping in goro.
static void make_syscall(struct g *g, ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    if (registers[REG_RIP] == (greg_t)syscall_entry_yield) {
        registers[REG_R11] = *(const greg_t *)registers[REG_RSP];
        registers[REG_RSP] += (greg_t)sizeof(greg_t);
        registers[REG_RAX] = __NR_sched_yield;
    }
    registers[REG_RIP] = registers[REG_RCX] = registers[REG_R11];
    registers[REG_R11] = registers[REG_EFL];
    context_capture(context, g, FORM_INTERRUPTED, syscall_entry_trapped);
}

bool single_step_handle_trap(struct g *g, ucontext_t *context) {
    uintptr_t pc = signal_context_get_pc(context);
    if (!syscall_entry_contains(pc))
        return patch_is_before_first_instruction(pc);
    make_syscall(g, context);
    return true;
}

#include "preload/entry/arch/x86_64/syscall_trap.h"

#include <linux/audit.h>
#include <sys/prctl.h>

#include "preload/entry/signal_handler.h"
#include "preload/entry/syscall_entry.h"
#include "preload/patch/patch.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/signals/actions.h"

// The kernel's probe trampolines make these syscalls, and the kernel accepts them from no other address.
enum { NR_URETPROBE = 335, NR_UPROBE = 336 };

extern const char __ehdr_start[], __etext[];

long entry_enable_syscall_trap(void) {
    uintptr_t start = (uintptr_t)__ehdr_start;
    return SYS(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, start, (uintptr_t)__etext - start,
               NULL);
}

static void make_32_bit_syscall(greg_t *registers) {
    __asm__ volatile("xchg %%rbp, %6; int $0x80; xchg %%rbp, %6"
                     : "+a"(registers[REG_RAX])
                     : "b"(registers[REG_RBX]), "c"(registers[REG_RCX]), "d"(registers[REG_RDX]),
                       "S"(registers[REG_RSI]), "D"(registers[REG_RDI]), "r"(registers[REG_RBP])
                     : "r8", "r9", "r10", "r11", "memory");
}

// Repeats the syscall instruction in place with dispatch off. The trap flag raises SIGTRAP right after it.
static bool begin_passthrough(struct m *m, int number, greg_t *registers) {
    if (number != NR_URETPROBE && number != NR_UPROBE)
        return false;
    // A nested signal must not see a partial state. rt_sigreturn restores the mask.
    uint64_t mask = signal_set_kernel_mask(SIG_SETMASK, UINT64_MAX);
    if (SYS(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF)) {
        signal_set_kernel_mask(SIG_SETMASK, mask);
        return false;
    }
    struct m_shim_state *state = m_get_shim_state(m);
    state->passthrough_number = (uint16_t)number;
    state->was_single_stepping = registers[REG_EFL] & EFLAGS_TRAP;
    m_get_g(m)->context.frame.rip = registers[REG_RIP]; // for syscall_trap_repeat_if_suppressed
    registers[REG_EFL] |= EFLAGS_TRAP;
    registers[REG_RIP] -= SYSCALL_BYTES;
    return true;
}

// The kernel keeps the return addresses of probed functions for each kernel thread, so a thread that calls
// them must not change Ms or share one.
static _Noreturn void lock_thread_and_resume(struct g *g) {
    g_lock_to_m(g->m, g, LOCK_OTHER_STATE);
    context_resume(g);
}

bool syscall_trap_end_passthrough(struct m *m, const siginfo_t *info, ucontext_t *context) {
    struct m_shim_state *state = m_get_shim_state(m);
    int number = state->passthrough_number;
    if (likely(!number))
        return false;
    state->passthrough_number = 0;
    entry_enable_syscall_trap();
    if (state->was_single_stepping)
        return false;
    context->uc_mcontext.gregs[REG_EFL] &= ~EFLAGS_TRAP;
    if (info->si_signo != SIGTRAP || info->si_code != TRAP_TRACE)
        return false;
    if (number == NR_URETPROBE && !(g_get_lock_reasons(m_get_g(m)) & LOCK_OTHER_STATE))
        context_capture(context, m_get_g(m), FORM_INTERRUPTED, lock_thread_and_resume);
    return true;
}

// The code may be execute-only, and the caller's signal handler blocks SIGSEGV.
static COLD bool is_syscall_instruction(greg_t address) {
    enum { SYSCALL_OPCODE = 0x050f };
    uint16_t opcode;
    uint64_t mask = signal_set_kernel_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGSEGV));
    bool is_readable = user_read(&opcode, address);
    signal_set_kernel_mask(SIG_SETMASK, mask);
    return is_readable && opcode == SYSCALL_OPCODE;
}

// The instruction leaves its return address in rcx and the flags in r11. If goro had handled the call, the
// G's frame would hold that address.
void syscall_trap_repeat_if_suppressed(const struct g *g, greg_t *registers) {
    greg_t pc = registers[REG_RIP];
    if (registers[REG_RCX] == pc && (uint16_t)registers[REG_R11] == (uint16_t)registers[REG_EFL] &&
        g->context.frame.rip != pc && g->context.frame.rcx != pc &&
        (pc < (greg_t)__ehdr_start || pc > (greg_t)__etext) && is_syscall_instruction(pc - SYSCALL_BYTES))
        registers[REG_RIP] -= SYSCALL_BYTES;
}

static uint8_t select_form(uintptr_t return_pc, greg_t flags) {
    if (flags & EFLAGS_TRAP)
        return FORM_INTERRUPTED; // see single_step.c
    return patch_is_libc(return_pc) && !(flags & EFLAGS_MODES) ? FORM_LIBC : FORM_FOREIGN;
}

void syscall_trap_handle(struct m *m, const siginfo_t *info, ucontext_t *context, bool is_in_goro) {
    greg_t *registers = context->uc_mcontext.gregs;
    if (info->si_arch != AUDIT_ARCH_X86_64) {
        make_32_bit_syscall(registers);
    } else if (is_in_goro) { // the vDSO's fallback syscall, for a clock that goro reads
        registers[REG_RAX] = sys_call(registers[REG_RAX], registers[REG_RDI], registers[REG_RSI], 0, 0, 0, 0);
    } else if (!begin_passthrough(m, info->si_syscall, registers)) {
        uintptr_t return_pc = patch_original_pc((uintptr_t)registers[REG_RIP]);
        registers[REG_RIP] = (greg_t)return_pc;
        if (!m_uses_syscall_proxy(m))
            patch_handle_trap(return_pc - SYSCALL_BYTES);
        context_capture(context, m_get_g(m), select_form(return_pc, registers[REG_EFL]),
                        syscall_entry_trapped);
        context_leave_handler(context);
    }
}

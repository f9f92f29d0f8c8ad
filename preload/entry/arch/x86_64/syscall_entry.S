#include "runtime/arch/arch.h"

#define DWARF_RCX 2
#define DWARF_RBX 3
#define DWARF_RSP 7
#define SYS_RT_SIGRETURN 15
#define SYS_SCHED_YIELD 24

    .text

.macro save register, offset
    mov \register, \offset(%rcx)
.endm

// On entry rcx is the G and r11 is the return address. Preserves the flags, and does not write to the
// program's stack.
.macro switch_to_m_stack form
    .cfi_signal_frame // gdb accepts a caller on a lower stack only after a signal frame
    .cfi_def_cfa %rsp, 0
    .cfi_register %rip, %r11
    mov %rsp, G_RSP(%rcx)
    mov %r11, G_RIP(%rcx)
    movb $\form, G_FORM(%rcx)
    each_kept_register save
    cfi_caller_is_g DWARF_RCX
    mov G_M(%rcx), %rax
    mov M_STACK_TOP(%rax), %rsp
    mov %rcx, %rdi
.endm

// Leaves the flags in rax. If any of EFLAGS_MODES is set, jumps to `target`. The trap flag is excluded, since
// here it can only be a debugger's; single_step.c handles the program's.
.macro check_mode_flags target=.Lsave_and_clear_flags
    pushfq
    pop %rax
    and $~EFLAGS_TRAP, %eax
    test $EFLAGS_MODES, %eax
    jnz \target
.endm

label syscall_entry_start

function syscall_entry_foreign
    switch_to_m_stack FORM_FOREIGN
    check_mode_flags
    mov %rax, G_RFLAGS(%rcx)
    jmp syscall_entry_trapped
.Lsave_and_clear_flags: // only FORM_FOREIGN restores the flags
    mov %rax, G_RFLAGS(%rcx)
    movb $FORM_FOREIGN, G_FORM(%rcx)
    and $~EFLAGS_MODES, %rax
    push %rax
    popfq
    jmp syscall_entry_trapped
end syscall_entry_foreign

function syscall_entry_libc
    switch_to_m_stack FORM_LIBC
    check_mode_flags
label syscall_entry_trapped
    mov %rdi, %rbx
    cfi_caller_is_g DWARF_RBX
    push G_RIP(%rbx) // a frame record, for profilers that follow frame pointers
    push G_RBP(%rbx)
    mov %rsp, %rbp
    call dispatch_syscall
label syscall_entry_dispatch_return
    mov %rax, %rcx
    jmp context_resume_check
end syscall_entry_libc

function syscall_entry_export
    switch_to_m_stack FORM_CALL
    check_mode_flags
    jmp syscall_entry_trapped
end syscall_entry_export

// The entry for sched_yield. It returns with a jump, because a `ret` would be mispredicted after a context
// switch.
function syscall_entry_yield
    pop %r11
    .cfi_def_cfa %rsp, 0
    .cfi_register %rip, %r11
    mov %rsp, G_RSP(%rcx)
    mov %r11, G_RIP(%rcx)
    movb $FORM_CALL, G_FORM(%rcx)
    each_callee_saved_register save
    mov %rcx, %rbx
    .cfi_signal_frame
    cfi_caller_is_g DWARF_RBX
    mov G_M(%rcx), %rax
    mov M_STACK_TOP(%rax), %rsp
    mov %rcx, %rdi
    check_mode_flags 1f
    call dispatch_sched_yield
    mov %rax, %rcx
    jmp context_resume_check
1:  movq $SYS_SCHED_YIELD, G_RAX(%rcx)
    jmp .Lsave_and_clear_flags
end syscall_entry_yield

label syscall_entry_end

.macro load_current_thread
    mov entry_current_thread@gottpoff(%rip), %rcx
    mov %fs:(%rcx), %rcx
.endm

function entry_sched_yield
    load_current_thread
    jmp syscall_entry_yield
end entry_sched_yield

// Unwind rules for a signal frame: the interrupted registers are in the ucontext at rsp.
.macro cfi_saved_in_context register, index
    cfi_saved_in_g \register, DWARF_RSP, (40 + 8 * \index)
.endm

    .cfi_startproc simple
    .cfi_signal_frame
    .cfi_escape 0x0f, 4, 0x70 + DWARF_RSP, 0xa0, 0x01, 0x06
    .irp register, 8, 9, 10, 11, 12, 13, 14, 15
    cfi_saved_in_context \register, (\register - 8)
    .endr
    cfi_saved_in_context 5, 8
    cfi_saved_in_context 4, 9
    cfi_saved_in_context 6, 10
    cfi_saved_in_context 3, 11
    cfi_saved_in_context 1, 12
    cfi_saved_in_context 0, 13
    cfi_saved_in_context 2, 14
    cfi_saved_in_context 7, 15
    cfi_saved_in_context 16, 16
    nop // unwinders look up the byte before a return address
label entry_signal_restorer
    .type entry_signal_restorer, @function
    mov $SYS_RT_SIGRETURN, %eax
    load_current_thread
    jrcxz 1f
    lea 1f(%rip), %r11
    jmp syscall_entry_libc
1:  jmp *signal_libc_restorer(%rip) // its syscall reaches the kernel or traps
    .cfi_endproc
    .size entry_signal_restorer, . - entry_signal_restorer

    .section .note.GNU-stack, "", @progbits

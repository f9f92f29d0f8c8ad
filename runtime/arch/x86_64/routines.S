// Resuming a G, cloning, returning from a signal handler, and accessing the program's memory.
#include "runtime/arch/arch.h"

#define DWARF_RCX 2
#define DWARF_RBX 3
#define USER_CS 0x33
#define USER_SS 0x2b

    .text

.macro restore register, offset
    mov \offset(%rcx), \register
.endm

// Up to context_resume_end this only reads the G, so a signal handler can restart it.
function context_resume
    .cfi_signal_frame // gdb follows a change of stack only at such a frame
    .cfi_undefined %rip
    mov G_M(%rdi), %rax
    mov M_STACK_TOP(%rax), %rsp
label context_resume_here
    mov %rdi, %rcx
label context_resume_check
    cfi_caller_is_g DWARF_RCX
    cmpl $0, G_PENDING_WORK(%rcx)
    jne 3f
    each_kept_register restore
    cmpb $FORM_FOREIGN, G_FORM(%rcx)
    jae 2f
1:  mov G_RSP(%rcx), %rsp
    mov G_RIP(%rcx), %rcx
    .cfi_remember_state
    .cfi_def_cfa %rsp, 0
    .cfi_register %rip, %rcx
    .irp register, %rbx, %rbp, %r12, %r13, %r14, %r15
    .cfi_same_value \register
    .endr
    jmp *%rcx
    .cfi_restore_state

2:  mov G_RFLAGS(%rcx), %r11
    ja 4f
    push %r11
    popfq
    jmp 1b

    // Only iretq loads rip, rsp and the flags together without writing to the program's stack.
4:  push $USER_SS
    push G_RSP(%rcx)
    push %r11
    push $USER_CS
    push G_RIP(%rcx)
    mov G_R11(%rcx), %r11
    mov G_RCX(%rcx), %rcx
    .cfi_undefined %rip
    iretq
label context_resume_end

3:  mov %rcx, %rdi
    mov %rcx, %rbx
    cfi_caller_is_g DWARF_RBX
    call *context_pending_work_handler(%rip)
label context_pending_work_return
    mov %rax, %rcx
    jmp context_resume_check
end context_resume

function sys_clone
    push %rbx
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbx, 0
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbp, 0
    mov %rdi, %rax
    mov %rdx, %rbx
    mov %rcx, %rbp
    mov 0(%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 40(%rsi), %r9
    mov 8(%rsi), %rsi
    syscall
    test %rax, %rax
    jz 1f
    pop %rbp
    .cfi_adjust_cfa_offset -8
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
1:  .cfi_undefined %rip
    mov %rbp, %rdi
    xor %ebp, %ebp
    and $-16, %rsp
    call *%rbx
label sys_clone_finished
    ud2
end sys_clone

// Debuggers recognize a signal frame by this name or these bytes, provided that no unwind rule covers them.
    nop
label sys_sigreturn
    .type __restore_rt, @function
__restore_rt:
    mov $15, %rax
    syscall
    .size __restore_rt, . - __restore_rt

// Leaf functions that do not change rsp, so that a fault handler can redirect them to user_access_failed.
label user_access_start

function user_copy
    cmp $64, %rdx
    ja 3f
    jmp 2f
1:  mov (%rsi), %rax
    mov %rax, (%rdi)
    add $8, %rsi
    add $8, %rdi
    sub $8, %rdx
2:  cmp $8, %rdx
    jae 1b
    test %rdx, %rdx
    jz 4f
3:  mov %rdx, %rcx
    rep movsb
4:  mov $1, %eax
    ret
end user_copy

function user_compare_swap32
    mov (%rsi), %eax
    lock cmpxchg %edx, (%rdi)
    mov %eax, (%rsi)
    mov $1, %eax
    ret
end user_compare_swap32

.macro xstate_access name, instruction
function \name
    mov %esi, %eax
    mov %rsi, %rdx
    shr $32, %rdx
    \instruction (%rdi)
    mov $1, %eax
    ret
end \name
.endm

xstate_access user_xsave, xsave64
xstate_access user_xrstor, xrstor64
xstate_access user_fxrstor, fxrstor64

function user_access_failed
    xor %eax, %eax
    ret
end user_access_failed

    .section .note.GNU-stack, "", @progbits

// glibc finds the calling object from the return address, so each wrapper must tail-call the real function.
// See wrap_lookups.h.

    .text
.macro wrap name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    call prepare_\name
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *%rax
    .cfi_endproc
    .size \name, . - \name
.endm

    wrap dlsym
    wrap dlvsym
    wrap dlopen
    wrap dlmopen

    .section .note.GNU-stack, "", @progbits

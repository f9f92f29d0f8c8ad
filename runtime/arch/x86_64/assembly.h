// Macros for assembly files.
#pragma once

#include "runtime/arch/x86_64/offsets.h"

// clang-format off

.macro function name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

// These apply `action register, offset` to the registers that a function call preserves, and to those that a
// syscall preserves or reads.
.macro each_callee_saved_register action
    \action %rbx, G_RBX; \action %rbp, G_RBP; \action %r12, G_R12
    \action %r13, G_R13; \action %r14, G_R14; \action %r15, G_R15
.endm

.macro each_kept_register action
    \action %rdi, G_RDI; \action %rsi, G_RSI; \action %rdx, G_RDX; \action %r10, G_R10
    \action %r8, G_R8;   \action %r9, G_R9;   \action %rax, G_RAX
    each_callee_saved_register \action
.endm

// Unwind rules that continue from an M's stack to the frames of the G whose address is in DWARF register `base`.
.macro cfi_saved_in_g register, base, offset
    .cfi_escape 0x10, \register, 3, 0x70 + \base, (\offset) & 0x7f | 0x80, (\offset) >> 7
.endm

.macro cfi_caller_is_g base
    .cfi_escape 0x0f, 4, 0x70 + \base, G_RSP & 0x7f | 0x80, G_RSP >> 7, 0x06
    cfi_saved_in_g 16, \base, G_RIP
    cfi_saved_in_g 3, \base, G_RBX
    cfi_saved_in_g 6, \base, G_RBP
    cfi_saved_in_g 12, \base, G_R12
    cfi_saved_in_g 13, \base, G_R13
    cfi_saved_in_g 14, \base, G_R14
    cfi_saved_in_g 15, \base, G_R15
.endm

    // clang-format on

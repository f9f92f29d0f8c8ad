// The layout that this directory requires of struct g and struct m. Their owners check it with static
// assertions.
#pragma once

#define G_PENDING_WORK 0
#define G_M 8
#define G_CONTEXT 48
#define G_RDI (G_CONTEXT + 0)
#define G_RSI (G_CONTEXT + 8)
#define G_RDX (G_CONTEXT + 16)
#define G_R10 (G_CONTEXT + 24)
#define G_R8 (G_CONTEXT + 32)
#define G_R9 (G_CONTEXT + 40)
#define G_RAX (G_CONTEXT + 48)
#define G_RBX (G_CONTEXT + 56)
#define G_RBP (G_CONTEXT + 64)
#define G_R12 (G_CONTEXT + 72)
#define G_R13 (G_CONTEXT + 80)
#define G_R14 (G_CONTEXT + 88)
#define G_R15 (G_CONTEXT + 96)
#define G_RSP (G_CONTEXT + 104)
#define G_RIP (G_CONTEXT + 112)
#define G_RFLAGS (G_CONTEXT + 120)
#define G_RCX (G_CONTEXT + 128)
#define G_R11 (G_CONTEXT + 136)
#define G_FORM (G_CONTEXT + 172)
#define M_STACK_TOP 8

// Bits of RFLAGS. goro's code runs with all of EFLAGS_MODES clear.
#define EFLAGS_TRAP 0x100
#define EFLAGS_DIRECTION 0x400
#define EFLAGS_ALIGNMENT_CHECK 0x40000
#define EFLAGS_MODES (EFLAGS_TRAP | EFLAGS_DIRECTION | EFLAGS_ALIGNMENT_CHECK)

// The saved registers of a G, and the declarations that only x86-64 code uses.
#pragma once

#include <linux/audit.h>
#include <ucontext.h>

#include "runtime/arch/compiler.h"
#include "runtime/arch/x86_64/offsets.h"

#define NATIVE_AUDIT_ARCH AUDIT_ARCH_X86_64

enum { PAGE_BYTES = 4096, CACHE_LINE_BYTES = 64 };
enum { SYSCALL_BYTES = 2, RED_ZONE_BYTES = 128, MXCSR_DEFAULT = 0x1f80, X87_CONTROL_DEFAULT = 0x37f };

struct frame {
    long arg[6]; // rdi, rsi, rdx, r10, r8, r9
    long rax, rbx, rbp, r12, r13, r14, r15, rsp, rip, rflags, rcx, r11;
};

// Registers that rarely differ between Gs and are slow to write, so each M caches their current values.
struct control {
    uint64_t fs, gs;
    uint32_t mxcsr, pkru;
    uint16_t x87_control, x87_status;
} __attribute__((packed, aligned(4)));

// The live registers of each form:
//   FORM_CALL         the callee-saved registers
//   FORM_LIBC         the general registers except rcx, r11 and the flags; xmm0-15 and `libc_features`
//   FORM_FOREIGN      all except rcx and r11
//   FORM_INTERRUPTED  all
struct context {
    struct frame frame;
    struct control control;
    uint8_t form;
    bool has_wide_vectors; // for FORM_LIBC: the latest context_save used the XSAVE area
    void *xstate;          // the XSAVE area, for FORM_FOREIGN and FORM_INTERRUPTED
    uint64_t xmm[32];      // for FORM_LIBC
};

enum { CONTEXT_VECTORS_OFFSET = offsetof(struct context, xmm) };

struct fault_details {
    long trap_number, error_code, address;
};

enum {
    XSTATE_AVX = 1 << 2,
    XSTATE_AVX512 = 7 << 5,
    XSTATE_PKRU = 1 << 9,
    XSTATE_TILE_DATA = 1 << 18,
};

// The state components that XSAVE stores on this CPU, and their size in bytes.
struct xstate_layout {
    uint64_t features;
    uint32_t size;
    uint32_t size_without_tiles;
    bool has_pkru;
    bool has_xinuse;        // XGETBV reports which components differ from their initial state
    uint32_t libc_features; // the components beyond SSE that may be live across a syscall in libc
};
extern struct xstate_layout xstate_layout;

// Set by context_init. It is weak so that cpu_get_number needs no source file.
__attribute__((weak)) bool cpu_has_rdpid;

// Returns the subset of the state components `features` that may differ from their initial state.
static inline uint32_t xstate_get_in_use(uint32_t features) {
    uint32_t in_use = UINT32_MAX;
    if (features && xstate_layout.has_xinuse)
        __asm__ volatile("xgetbv" : "=a"(in_use) : "c"(1) : "rdx");
    return in_use & features;
}

// Whether the running G, whose context has `form`, has live vector state that xmm0-15 do not hold.
static inline bool form_has_wide_vectors(uint8_t form) {
    return unlikely(xstate_layout.libc_features) && form == FORM_LIBC &&
           xstate_get_in_use(xstate_layout.libc_features);
}

// These convert between a frame and the general registers of a signal context.
void frame_from_gregs(struct frame *frame, const greg_t *registers);
void frame_to_gregs(const struct frame *frame, greg_t *registers);

// Like user_copy, these return false on a fault.
bool user_xsave(void *area, uint64_t features);
bool user_xrstor(const void *area, uint64_t features);
bool user_fxrstor(const void *area);

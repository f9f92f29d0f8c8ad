// Saving and loading a G's control and vector registers.
#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <cpuid.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/platform/x86.h>

#include "runtime/arch/arch.h"

enum {
    XSAVE_LEAF = 0xd,
    XSTATE_TILE_DATA_BIT = 18,
    XSAVE_HEADER_OFFSET = 512,
    XSAVE_HEADER_BYTES = 64,
    X87_EXCEPTION_BITS = 0xff,
};

#define EACH_XMM(instruction) ".irp i,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" instruction "\n.endr"

struct xstate_layout xstate_layout;
struct g *(*context_pending_work_handler)(struct g *g);
static bool has_xsavec;

const char *context_init(void) {
    if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
        return "the kernel or the CPU lacks FSGSBASE";
    if (!CPU_FEATURE_PRESENT(OSXSAVE))
        return "the CPU lacks XSAVE";
    uint32_t low;
    uint32_t high;
    uint32_t unused[3];
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    xstate_layout.features = (uint64_t)high << 32 | low;
    __cpuid_count(XSAVE_LEAF, 0, unused[0], xstate_layout.size, unused[1], unused[2]);
    xstate_layout.size_without_tiles = xstate_layout.size;
    if (low >> XSTATE_TILE_DATA_BIT & 1)
        __cpuid_count(XSAVE_LEAF, XSTATE_TILE_DATA_BIT, unused[0], xstate_layout.size_without_tiles,
                      unused[1], unused[2]);
    xstate_layout.has_pkru = CPU_FEATURE_PRESENT(OSPKE);
    cpu_has_rdpid = CPU_FEATURE_PRESENT(RDPID);
    xstate_layout.has_xinuse = CPU_FEATURE_PRESENT(XGETBV_ECX_1);
    has_xsavec = CPU_FEATURE_PRESENT(XSAVEC);
    return xstate_layout.size <= MAX_EXTENDED_AREA_BYTES ? NULL : "the CPU's XSAVE area exceeds 16384 bytes";
}

static uint32_t read_pkru(void) {
    uint32_t pkru = 0;
    if (xstate_layout.has_pkru)
        __asm__ volatile("rdpkru" : "=a"(pkru) : "c"(0) : "rdx");
    return pkru;
}

void context_save_access_rights(struct context *context) {
    context->control.pkru = read_pkru();
}

bool context_matches_access_rights(const struct context *context) {
    return context->control.pkru == read_pkru();
}

static void read_bases_and_pkru(struct control *control) {
    uint64_t fs;
    uint64_t gs;
    __asm__ volatile("rdfsbase %0; rdgsbase %1" : "=r"(fs), "=r"(gs));
    control->fs = fs;
    control->gs = gs;
    control->pkru = read_pkru();
}

void control_read(struct control *control) {
    __asm__ volatile("stmxcsr %0; fnstcw %1; fnstsw %2"
                     : "=m"(control->mxcsr), "=m"(control->x87_control), "=m"(control->x87_status));
    read_bases_and_pkru(control);
}

// An impossible value in `loaded` makes the next context_load write the register, which for MXCSR is faster
// than reading it here.
void control_invalidate(struct control *loaded, uint8_t form) {
    __asm__ volatile("fnstcw %0; fnstsw %1" : "=m"(loaded->x87_control), "=m"(loaded->x87_status));
    read_bases_and_pkru(loaded);
    loaded->mxcsr = UINT32_MAX;
    if (unlikely(form > FORM_LIBC))
        loaded->x87_control = 0;
}

// XSAVE does not write the whole header, and XRSTOR faults unless the rest is zero.
void context_attach_extended_area(struct context *context, void *area) {
    memset((char *)area + XSAVE_HEADER_OFFSET, 0, XSAVE_HEADER_BYTES);
    context->xstate = area;
}

static NOINLINE void save_extended_state(struct context *context, struct control *loaded) {
    if (has_xsavec)
        __asm__ volatile("xsavec64 (%0)" : : "r"(context->xstate), "a"(~XSTATE_PKRU), "d"(-1) : "memory");
    else
        __asm__ volatile("xsave64 (%0)" : : "r"(context->xstate), "a"(~XSTATE_PKRU), "d"(-1) : "memory");

    // The next G may rely on the calling convention: an empty x87 stack, and no penalty for SSE code.
    uint16_t status = context->control.x87_status;
    loaded->x87_control = context->control.x87_control;
    loaded->x87_status = status;
    if (status || context->form == FORM_INTERRUPTED) {
        __asm__ volatile("fninit");
        loaded->x87_control = X87_CONTROL_DEFAULT;
        loaded->x87_status = 0;
    }
    if (xstate_layout.features & XSTATE_AVX)
        __asm__ volatile("vzeroupper");
}

void context_save(struct context *context, struct control *loaded) {
    struct control *saved = &context->control;
    control_read(saved);
    loaded->fs = saved->fs;
    loaded->gs = saved->gs;
    loaded->mxcsr = saved->mxcsr;
    loaded->pkru = saved->pkru;
    context->has_wide_vectors = form_has_wide_vectors(context->form) && context->xstate;
    if (unlikely(context->form > FORM_LIBC || context->has_wide_vectors)) {
        save_extended_state(context, loaded);
        return;
    }
    loaded->x87_control = saved->x87_control;
    __asm__ volatile("" ::: "memory"); // a merged load would defeat store forwarding
    loaded->x87_status = saved->x87_status;
    if (context->form == FORM_LIBC)
        __asm__ volatile(EACH_XMM("movups %%xmm\\i, \\i*16(%1)") : "=m"(context->xmm) : "r"(context->xmm));
}

static COLD void load_x87_environment(const struct control *target) {
    enum { ALL_REGISTERS_EMPTY = 0xffff };
    const uint32_t environment[7] = {target->x87_control, target->x87_status & X87_EXCEPTION_BITS,
                                     ALL_REGISTERS_EMPTY};
    __asm__ volatile("fnclex; fldenv %0" : : "m"(environment));
}

void context_load(const struct context *context, struct control *loaded) {
    const struct control *target = &context->control;
    if (target->fs != loaded->fs)
        __asm__ volatile("wrfsbase %0" : : "r"(target->fs));
    if (unlikely(target->gs != loaded->gs))
        __asm__ volatile("wrgsbase %0" : : "r"(target->gs));
    if (unlikely(target->pkru != loaded->pkru))
        __asm__ volatile("wrpkru" : : "a"(target->pkru), "c"(0), "d"(0) : "memory");
    if (unlikely(context->form > FORM_LIBC || context->has_wide_vectors)) {
        __asm__ volatile("xrstor64 (%0)" : : "r"(context->xstate), "a"(~XSTATE_PKRU), "d"(-1) : "memory");
        return;
    }
    if (target->mxcsr != loaded->mxcsr)
        __asm__ volatile("ldmxcsr %0" : : "m"(target->mxcsr));
    if (unlikely(target->x87_control != loaded->x87_control ||
                 (target->x87_status ^ loaded->x87_status) & X87_EXCEPTION_BITS))
        load_x87_environment(target);
    if (context->form == FORM_LIBC)
        __asm__ volatile(EACH_XMM("movups \\i*16(%1), %%xmm\\i") : : "m"(context->xmm), "r"(context->xmm));
}

// With many threads, cache and TLB misses dominate the cost of a switch.
void context_prefetch(const struct context *context) {
    const char *stack = (const char *)context->frame.rsp;
    const char *tcb = (const char *)context->control.fs;
    enum { CANCEL_STATE_OFFSET = 0x300 }; // its approximate offset in glibc's struct pthread
    __builtin_prefetch(stack);
    __builtin_prefetch(stack + 64);
    __builtin_prefetch(tcb - 64);
    if (context->form == FORM_CALL)
        return;
    __builtin_prefetch(tcb);
    __builtin_prefetch(stack + 128);
    __builtin_prefetch(tcb + CANCEL_STATE_OFFSET - 64);
    __builtin_prefetch(tcb + CANCEL_STATE_OFFSET);
}

bool arch_prctl_sets_thread_pointer(int code) {
    return code == ARCH_SET_FS;
}

bool arch_prctl_is_context_safe(int code) {
    enum { FIRST_XSTATE_CODE = 0x1021, LAST_XSTATE_CODE = 0x1025 }; // the ARCH_*_XCOMP_* operations
    return (code >= ARCH_SET_GS && code <= ARCH_GET_GS) || code == ARCH_GET_CPUID ||
           (code >= FIRST_XSTATE_CODE && code <= LAST_XSTATE_CODE);
}

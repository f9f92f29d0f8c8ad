// Builds and reads signal frames in the layout of the x86-64 kernel.
#include "runtime/arch/arch.h"

enum {
    UCONTEXT_FLAGS = 7, // UC_FP_XSTATE | UC_SIGCONTEXT_SS | UC_STRICT_RESTORE_SS
    FLAGS_AFTER_SYSCALL = 0x246,
    FLAGS_RESTORED = 0x50dd5,
    FLAGS_ALWAYS_SET = 0x202,
    FXSAVE_BYTES = 512,
    MXCSR_OFFSET = 24,
    SW_BYTES_OFFSET = 464,
    XSTATE_HEADER_BYTES = 64,
    PKRU_IN_HANDLERS = 0x55555554,
};

#define USER_SEGMENTS 0x002b000000000033L
#define LIBC_RESTORER_BYTES 0x0f0000000fc0c748UL // mov $15, %rax; syscall

// The kernel's struct ucontext, which is a prefix of glibc's.
struct kernel_ucontext {
    unsigned long flags;
    void *link;
    stack_t stack;
    mcontext_t machine;
    uint64_t mask;
};

struct signal_frame {
    uintptr_t return_address;
    struct kernel_ucontext ucontext;
    siginfo_t info;
};

// The kernel's struct _fpx_sw_bytes, at SW_BYTES_OFFSET in the FXSAVE area.
struct xstate_sw_bytes {
    uint32_t magic, extended_size;
    uint64_t features;
    uint32_t size, padding[7];
};

// As the kernel does, omits the AMX tile data from the frame of a thread that does not use it.
static struct xstate_sw_bytes describe_xstate(void) {
    struct xstate_sw_bytes sw_bytes = {
        .magic = FP_XSTATE_MAGIC1, .features = xstate_layout.features, .size = xstate_layout.size};
    if (!xstate_get_in_use(sw_bytes.features & XSTATE_TILE_DATA)) {
        sw_bytes.features &= ~(uint64_t)XSTATE_TILE_DATA;
        sw_bytes.size = xstate_layout.size_without_tiles;
    }
    sw_bytes.extended_size = sw_bytes.size + (uint32_t)FP_XSTATE_MAGIC2_SIZE;
    return sw_bytes;
}

static bool write_xstate(char *area, const struct xstate_sw_bytes *sw_bytes) {
    static const char empty_header[XSTATE_HEADER_BYTES];
    return user_copy(area + FXSAVE_BYTES, empty_header, sizeof empty_header) &&
           user_xsave(area, sw_bytes->features) &&
           user_copy(area + SW_BYTES_OFFSET, sw_bytes, sizeof *sw_bytes) &&
           user_store32((uint32_t *)(area + sw_bytes->size), FP_XSTATE_MAGIC2);
}

// Puts every vector and x87 register in its initial state, as the kernel does. XRSTOR reads only MXCSR and
// the empty header, but may access the whole area.
static void reset_floating_point(void) {
    static LARGE_BSS _Alignas(64) uint32_t initial_state[MAX_EXTENDED_AREA_BYTES / sizeof(uint32_t)];
    uint32_t *mxcsr = &initial_state[MXCSR_OFFSET / sizeof(uint32_t)];
    if (!*mxcsr)
        *mxcsr = MXCSR_DEFAULT;
    user_xrstor(initial_state, xstate_layout.features & ~(uint64_t)XSTATE_PKRU);
}

static bool restore_xstate(const char *area) {
    struct xstate_sw_bytes sw_bytes;
    if (!area) {
        reset_floating_point();
        return true;
    }
    if (!user_copy(&sw_bytes, area + SW_BYTES_OFFSET, sizeof sw_bytes))
        return false;
    return sw_bytes.magic == FP_XSTATE_MAGIC1 ? user_xrstor(area, sw_bytes.features & xstate_layout.features)
                                              : user_fxrstor(area);
}

static void fill_ucontext(struct context *context, const struct signal_frame_options *options,
                          struct kernel_ucontext *saved) {
    struct frame *frame = &context->frame;
    greg_t *registers = saved->machine.gregs;
    if (context->form <= FORM_LIBC)
        frame->rflags = FLAGS_AFTER_SYSCALL;
    if (context->form != FORM_INTERRUPTED) {
        frame->rcx = frame->rip;
        frame->r11 = frame->rflags;
    }
    saved->flags = UCONTEXT_FLAGS;
    saved->stack = options->alt_stack;
    saved->mask = options->mask;
    frame_to_gregs(frame, registers);
    registers[REG_CSGSFS] = USER_SEGMENTS;
    registers[REG_ERR] = options->fault.error_code;
    registers[REG_TRAPNO] = options->fault.trap_number;
    registers[REG_OLDMASK] = (greg_t)saved->mask;
    registers[REG_CR2] = options->fault.address;
}

bool signal_frame_push(struct context *context, const struct signal_frame_options *options) {
    struct signal_frame contents = {.return_address = options->restorer, .info = *options->info};
    fill_ucontext(context, options, &contents.ucontext);
    const struct xstate_sw_bytes sw_bytes = describe_xstate();
    uintptr_t xstate = (options->stack_top - sw_bytes.extended_size) & ~63UL;
    struct signal_frame *target = (struct signal_frame *)(((xstate - sizeof contents) & ~15UL) - 8);
    contents.ucontext.machine.fpregs = (fpregset_t)xstate;
    if ((options->uses_alt_stack && !signal_stack_contains(options->alt_stack, (uintptr_t)target)) ||
        !user_copy(target, &contents, sizeof contents) || !write_xstate((char *)xstate, &sw_bytes))
        return false;

    reset_floating_point();
    if (xstate_layout.has_pkru)
        __asm__ volatile("wrpkru" : : "a"(PKRU_IN_HANDLERS), "c"(0), "d"(0) : "memory");
    struct frame *frame = &context->frame;
    context->form = FORM_CALL;
    frame->arg[0] = options->info->si_signo;
    frame->arg[1] = (long)&target->info;
    frame->arg[2] = (long)&target->ucontext;
    frame->rax = 0;
    frame->rsp = (long)target;
    frame->rip = (long)options->handler;
    return true;
}

bool signal_frame_pop(struct context *context, uint64_t *mask, stack_t *alt_stack) {
    struct frame *frame = &context->frame;
    struct kernel_ucontext saved;
    if (!user_copy(&saved, (const void *)frame->rsp, sizeof saved) ||
        !restore_xstate((const char *)saved.machine.fpregs))
        return false;
    frame_from_gregs(frame, saved.machine.gregs);
    frame->rflags = (frame->rflags & FLAGS_RESTORED) | FLAGS_ALWAYS_SET;
    // If rcx and r11 have the values that a syscall leaves, the G can resume without the slow iretq.
    bool follows_syscall =
        frame->rcx == frame->rip && frame->r11 == frame->rflags && frame->rflags == FLAGS_AFTER_SYSCALL;
    context->form = follows_syscall ? FORM_FOREIGN : FORM_INTERRUPTED;
    *mask = saved.mask;
    *alt_stack = saved.stack;
    return true;
}

NOINLINE void context_resume_with_mask(struct context *context, uint64_t mask) {
    char storage[MAX_EXTENDED_AREA_BYTES + FP_XSTATE_MAGIC2_SIZE + 63];
    char *xstate = (char *)(((uintptr_t)storage + 63) & ~63UL); // _Alignas here crashes GCC 12
    const struct xstate_sw_bytes sw_bytes = describe_xstate();
    struct signal_frame_options options = {.mask = mask};
    struct signal_frame frame = {0};
    SYS(sigaltstack, NULL, &options.alt_stack);
    fill_ucontext(context, &options, &frame.ucontext);
    frame.ucontext.machine.fpregs = write_xstate(xstate, &sw_bytes) ? (fpregset_t)xstate : NULL;
    __asm__ volatile("mov %0, %%rsp; jmp sys_sigreturn" : : "r"(&frame.ucontext) : "memory");
    __builtin_unreachable();
}

bool signal_restorer_is_libc(uintptr_t restorer) {
    uint64_t bytes;
    return user_load64((const void *)restorer, &bytes) && bytes == LIBC_RESTORER_BYTES;
}

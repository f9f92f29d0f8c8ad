// The functions of arch.h that access saved registers. Only arch.h includes this header.
#pragma once

#include "runtime/arch/x86_64/registers.h"

static inline uintptr_t frame_get_pc(const struct frame *frame) {
    return (uintptr_t)frame->rip;
}

static inline void frame_set_pc(struct frame *frame, uintptr_t pc) {
    frame->rip = (long)pc;
}

static inline uintptr_t frame_get_sp(const struct frame *frame) {
    return (uintptr_t)frame->rsp;
}

static inline void frame_set_sp(struct frame *frame, uintptr_t sp) {
    frame->rsp = (long)sp;
}

static inline long *frame_get_arguments(struct frame *frame) {
    return frame->arg;
}

// The kernel ignores the upper half of rax.
static inline long frame_get_syscall_number(const struct frame *frame) {
    return (int)frame->rax;
}

static inline void frame_set_result(struct frame *frame, long result) {
    frame->rax = result;
}

static inline void frame_restart_syscall(struct frame *frame) {
    frame->rip -= SYSCALL_BYTES;
}

static inline void frame_push_call(struct frame *frame, void (*function)(void)) {
    frame->rsp = ((frame->rsp - RED_ZONE_BYTES) & ~15L) - (long)sizeof frame->rip;
    user_copy((void *)frame->rsp, &frame->rip, sizeof frame->rip);
    frame->rip = (long)function;
}

static inline uintptr_t stack_skip_red_zone(uintptr_t sp) {
    return sp - RED_ZONE_BYTES;
}

static inline uintptr_t syscall_get_instruction_address(uintptr_t return_pc) {
    return return_pc - SYSCALL_BYTES;
}

static inline struct frame *context_get_frame(struct context *context) {
    return &context->frame;
}

static inline unsigned context_get_form(const struct context *context) {
    return context->form;
}

static inline uintptr_t context_get_thread_pointer(const struct context *context) {
    return context->control.fs;
}

static inline void context_set_thread_pointer(struct context *context, uintptr_t thread_pointer) {
    context->control.fs = thread_pointer;
}

static inline void context_save_control(struct context *context) {
    control_read(&context->control);
}

static inline void context_init_child(struct context *child, const struct context *parent) {
// The stores are volatile because the compiler would otherwise use `rep movs`, which is slow to start.
#pragma GCC unroll 16
    for (size_t i = 0; i < offsetof(struct frame, rflags) / sizeof(long); i++)
        ((volatile long *)&child->frame)[i] = ((const long *)&parent->frame)[i];
    child->frame.rax = 0;
    child->form = FORM_CALL;
    child->has_wide_vectors = false;
    control_read(&child->control);
}

static inline size_t context_get_extended_area_size(void) {
    return xstate_layout.size;
}

static inline bool context_has_extended_area(const struct context *context) {
    return context->xstate;
}

static inline bool context_needs_extended_area(const struct context *context) {
    return (unlikely(context->form > FORM_LIBC) || form_has_wide_vectors(context->form)) && !context->xstate;
}

static inline void *context_detach_extended_area(struct context *context) {
    void *area = context->xstate;
    context->xstate = NULL;
    return area;
}

static inline uintptr_t control_get_thread_pointer(const struct control *control) {
    return control->fs;
}

static inline uintptr_t signal_context_get_pc(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

static inline void signal_context_set_pc(ucontext_t *context, uintptr_t pc) {
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

static inline uintptr_t signal_context_get_sp(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

static inline struct fault_details signal_context_get_fault_details(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return (struct fault_details){registers[REG_TRAPNO], registers[REG_ERR], registers[REG_CR2]};
}

// The architecture-neutral interface to the CPU and to the kernel's syscall ABI.
//
// Each architecture has a directory that implements it, and that also defines:
//   - struct frame (the general registers), struct control (the thread pointer and other mode registers) and
//     struct context (both, and the vector registers), whose members only architecture-specific code uses;
//   - PAGE_BYTES, CACHE_LINE_BYTES and NATIVE_AUDIT_ARCH;
//   - the G_* and M_* offsets at which assembly code finds the members of struct g and struct m.
#pragma once

// A context's form records how its G left the program, which determines the registers that may be live.
#define FORM_CALL 0        // by calling one of the library's exports
#define FORM_LIBC 1        // by a syscall instruction in libc
#define FORM_FOREIGN 2     // by any other syscall instruction
#define FORM_INTERRUPTED 3 // by a signal, at any instruction

// The results of sys_interruptible when a signal stops it. A seccomp filter or a driver can return any errno,
// and F_GETOWN any negated pid, so these codes lie far below both ranges.
#define SYS_RESTARTABLE (-0x7a5b3c00) // the call had blocked, and SA_RESTART would repeat it
#define SYS_NOT_STARTED (SYS_RESTARTABLE - 1)

#ifndef __x86_64__
#error "goro supports only x86-64"
#elif defined(__ASSEMBLER__)
#include "runtime/arch/x86_64/assembly.h"
#else

#include <ucontext.h>

#include "runtime/arch/compiler.h"
#include "runtime/arch/x86_64/registers.h"

struct g;

// Frames

static inline uintptr_t frame_get_pc(const struct frame *frame);
static inline void frame_set_pc(struct frame *frame, uintptr_t pc);
static inline uintptr_t frame_get_sp(const struct frame *frame);
static inline void frame_set_sp(struct frame *frame, uintptr_t sp);

// The six syscall arguments.
static inline long *frame_get_arguments(struct frame *frame);

// Valid until frame_set_result.
static inline long frame_get_syscall_number(const struct frame *frame);
static inline void frame_set_result(struct frame *frame, long result);

// Makes the G repeat its syscall when it resumes. The result must not have been set.
static inline void frame_restart_syscall(struct frame *frame);

// Makes the G call `function`, which must not return, when it resumes. May write to the G's stack.
static inline void frame_push_call(struct frame *frame, void (*function)(void));

// The highest address that may become a stack top without overwriting data of the function running at `sp`.
static inline uintptr_t stack_skip_red_zone(uintptr_t sp);

// The address of the syscall instruction that returns to `return_pc`.
static inline uintptr_t syscall_get_instruction_address(uintptr_t return_pc);

// Contexts. The syscall entry saves a G's frame. Its other registers stay in the CPU, where the library is
// compiled not to use them, until context_save.

// Detects the CPU's features. Returns NULL, or a message that names a missing one.
const char *context_init(void);

static inline struct frame *context_get_frame(struct context *context);
static inline unsigned context_get_form(const struct context *context);

// These use the saved value, which for a running G is current only after context_save_control.
static inline uintptr_t context_get_thread_pointer(const struct context *context);
static inline void context_set_thread_pointer(struct context *context, uintptr_t thread_pointer);
static inline void context_save_control(struct context *context);

// Initializes `child` as clone does for a new thread of the running `parent`, with a result of 0.
static inline void context_init_child(struct context *child, const struct context *parent);

// The caller of context_save provides the memory for the full vector state: an area aligned to 64 bytes.
enum { MAX_EXTENDED_AREA_BYTES = 16384 };
static inline size_t context_get_extended_area_size(void);
static inline bool context_has_extended_area(const struct context *context);
static inline bool context_needs_extended_area(const struct context *context); // and has none
void context_attach_extended_area(struct context *context, void *area);
static inline void *context_detach_extended_area(struct context *context); // NULL if it has none

// `loaded` is the M's cache of the control registers in the CPU. context_save requires that
// context_needs_extended_area is false.
void context_save(struct context *context, struct control *loaded);
void context_load(const struct context *context, struct control *loaded);
void context_prefetch(const struct context *context);

void control_read(struct control *control);
static inline uintptr_t control_get_thread_pointer(const struct control *control);

// Updates `loaded` in place of context_save, for a G of the given `form` that exits.
void control_invalidate(struct control *loaded, uint8_t form);

// A G may access memory on behalf of another only if both have the same protection key rights. These record
// the running G's rights, and compare them with a record.
void context_save_access_rights(struct context *context);
bool context_matches_access_rights(const struct context *context);

// Called on the M's stack while a resuming G has `pending_work`. Returns the G to resume.
extern struct g *(*context_pending_work_handler)(struct g *g);

// Switches to the top of the M's stack and returns to the program.
_Noreturn void context_resume(struct g *g);

// The same on the current stack, for a G that has no M and no `pending_work`.
_Noreturn void context_resume_here(struct g *g);

// Signal handlers

static inline uintptr_t signal_context_get_pc(const ucontext_t *context);
static inline void signal_context_set_pc(ucontext_t *context, uintptr_t pc);
static inline uintptr_t signal_context_get_sp(const ucontext_t *context);

// The details of a fault that the kernel reports in the signal context and not in siginfo_t.
static inline struct fault_details signal_context_get_fault_details(const ucontext_t *context);

// Whether `pc` is in context_resume, between its test of `pending_work` and its jump to the program.
bool context_is_resuming(uintptr_t pc);

// context_resume and sys_interruptible each test a word and then act on the result. If the signal interrupted
// either in between, this makes it repeat the test.
void context_restart_check(ucontext_t *interrupted, struct g *g);

// If a user_* routine caused the fault, makes it return false, and returns true.
bool context_recover_access(ucontext_t *interrupted);

// Copies the interrupted program's general registers to `g`, and makes the handler return into `entry(g)` on
// the M's stack.
void context_capture(ucontext_t *interrupted, struct g *g, uint8_t form, void (*entry)(struct g *g));

// Leaves the handler after context_capture without rt_sigreturn, which is slow and which seccomp may forbid.
_Noreturn void context_leave_handler(const ucontext_t *captured);

// Access to addresses that the program supplied. These return false where the kernel would return EFAULT.

bool user_copy(void *to, const void *from, size_t size);
static inline bool user_load32(const uint32_t *from, uint32_t *value);
static inline bool user_load64(const void *from, uint64_t *value);
static inline bool user_store32(uint32_t *to, uint32_t value);
static inline bool user_store64(void *to, uint64_t value);

// Stores the previous value of `*word` in `*expected`, whether or not they were equal.
bool user_compare_swap32(uint32_t *word, uint32_t *expected, uint32_t desired);

// The CPU

// The number of the current CPU, without a syscall. The thread may migrate at any time.
static inline uint32_t cpu_get_number(void);

// For the body of a spin loop.
static inline void cpu_relax(void);

// A full fence, provided that it directly follows an atomic read-modify-write operation.
static inline void fence_after_swap(void);

// Syscalls; see also syscall.h.

// Makes a syscall unless `*word & mask` is nonzero, or a signal handler makes it so and calls
// context_restart_check. Returns the kernel's result, SYS_NOT_STARTED or SYS_RESTARTABLE.
static inline long sys_interruptible(const _Atomic uint32_t *word, uint32_t mask, long number,
                                     const long arg[6]);

// Makes a clone or clone3 call that gives the child a stack, on which it runs `start(argument)`.
long sys_clone(long number, const long arg[6], void (*start)(void *), void *argument);

// The sa_restorer of the library's signal handlers.
void sys_sigreturn(void);

// Whether the arch_prctl operation `code` only reads state, or changes state that is per process or that a
// context includes.
bool arch_prctl_is_context_safe(int code);
bool arch_prctl_sets_thread_pointer(int code);

#include "runtime/arch/signal_frame.h"
#include "runtime/arch/syscall.h"
#include "runtime/arch/x86_64/accessors.h"
#include "runtime/arch/x86_64/instructions.h"

#endif

// The functions of preload/ that the shims call, and whether the shims are running.
#pragma once

#include "runtime/runtime.h"

struct thread;

struct shims_hooks {
    long (*enable_syscall_trap)(void); // makes the calling kernel thread's syscalls trap
    void (*invalidate_code)(uintptr_t start, size_t length); // the range is unmapped or replaced
    // The munmap at `pc` has succeeded, and patching is paused.
    void (*release_code)(uintptr_t start, size_t length, uintptr_t pc);
    void (*pause_patching)(void); // until resume_patching, which a fork calls in both processes
    void (*resume_patching)(void);
    bool (*is_reporting)(void); // statistics or tracing are enabled
    void (*before_exit)(void);  // before exit, a fatal signal, exec or deactivation
    // Called once the code ranges are recorded, while there is one thread. Returns 0 or a negative errno.
    long (*prepare_patching)(void);
    int64_t (*serve_recorder)(struct m *sysmon); // see runtime_hooks
    void (*take_sample)(struct thread *t);       // the running thread had PENDING_SAMPLE set
    void (*disable_patches)(void); // from then on every syscall instruction of the program traps
};

extern struct shims_hooks shims_hooks;

// False while goro is dormant.
extern bool shims_are_running;

// Calls the before_exit hook and ends the process.
_Noreturn void process_exit(int status);

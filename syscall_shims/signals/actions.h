// The program's signal actions, and the kernel actions that implement them.
//
// Ms block every signal except INTERCEPTED_SIGNALS, so a process-directed signal stays in the kernel's queue
// until a thread dequeues it. The kernel action is goro's handler if the signal is intercepted or the program
// has a handler for it. Otherwise it is the program's action, so the kernel itself terminates, stops or
// ignores.
#pragma once

#include "runtime/runtime.h"

enum { SIGNAL_COUNT = 64, FIRST_REALTIME_SIGNAL = 32, SIGSYS_FROM_SECCOMP = 1, SIGSYS_FROM_DISPATCH = 2 };

// glibc reserves these, and removes them from any mask that the program sets.
enum { GLIBC_CANCEL_SIGNAL = 32, GLIBC_SETXID_SIGNAL = 33 };

#define SIGNAL_BIT(signal) (1UL << ((signal)-1))
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define FAULT_SIGNALS \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))
#define STOP_SIGNALS (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define GLIBC_SIGNALS (SIGNAL_BIT(GLIBC_CANCEL_SIGNAL) | SIGNAL_BIT(GLIBC_SETXID_SIGNAL))
// No M blocks these: a blocked fault terminates the process, and a profiling signal belongs to the G that is
// running when it is raised.
#define INTERCEPTED_SIGNALS \
    (FAULT_SIGNALS | SIGNAL_BIT(IPI_SIGNAL) | SIGNAL_BIT(SIGPROF) | SIGNAL_BIT(SIGVTALRM))

static inline int get_lowest_signal(uint64_t set) {
    return __builtin_ctzl(set) + 1;
}

// The kernel's struct sigaction.
struct signal_action {
    uintptr_t handler;
    uint64_t flags;
    uintptr_t restorer;
    uint64_t mask;
};

typedef void signal_handler(int signal, siginfo_t *info, void *context);

// Records the actions that the program has set for `signals`, and installs `handler` where it is needed.
void actions_import(signal_handler *handler, uint64_t signals);

// Installs the program's actions in the kernel, for a process that deactivates goro.
void actions_restore_native(void);

// The signals whose action has any member that is not zero.
uint64_t actions_get_customized_set(void);

// SIG_IGN is inherited across exec, so it must be the kernel action during that call. The first function
// returns the signals affected, the second installs the program's actions, and the third undoes that.
uint64_t actions_get_ignored_intercepted(void);
void actions_install_native(uint64_t signals);
void actions_reinstall(uint64_t signals);

// Protects the actions. Held across a fork.
extern struct lock actions_lock;

// These take no lock and are async-signal-safe.
bool action_has_handler(int signal);
bool action_is_ignored(int signal);       // by SIG_IGN or by default
bool action_default_discards(int signal); // for a signal that has no handler
bool action_dumps_core(int signal);
uint64_t actions_get_handled_set(void);

// Copies the action and applies SA_RESETHAND. Returns false if the action is not a handler.
bool action_get_for_delivery(int signal, struct signal_action *action);

// Implements rt_sigaction. `new` may be NULL. Returns 0 or a negative errno.
long action_replace(int signal, const struct signal_action *new, struct signal_action *old);

// Makes the kernel perform the default action of a signal that has no handler: for `info`, or if that is
// NULL, for the instance in the kernel's queue.
void action_apply_default(int signal, const siginfo_t *info);

// Waits for action_apply_default on another M. The kernel dequeues a signal before it terminates or stops the
// process, and in between the signal is not pending.
void action_wait_for_default(void);

// Sets the kernel action to SIG_DFL, so that the next instance of `signal` terminates the process.
void action_reset_for_crash(int signal);

// Changes the calling M's mask in the kernel, and returns the previous mask.
uint64_t signal_set_kernel_mask(int how, uint64_t set);

// Makes a signal pending in the kernel for the calling M, or failing that for the process.
void signal_queue_on_current_m(const siginfo_t *info);

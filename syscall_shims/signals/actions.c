#include "syscall_shims/signals/actions.h"

#include "syscall_shims/core/hooks.h"

#define IGNORED_BY_DEFAULT \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

#define CORE_DUMP_SIGNALS \
    (FAULT_SIGNALS | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGABRT) | SIGNAL_BIT(SIGXCPU) | SIGNAL_BIT(SIGXFSZ))

enum {
    FLAG_RESTORER = 0x04000000,  // SA_RESTORER
    FLAG_EXPOSE_TAGBITS = 0x800, // SA_EXPOSE_TAGBITS
    CHILD_FLAGS = SA_NOCLDSTOP | SA_NOCLDWAIT,
};
#define KNOWN_FLAGS \
    (CHILD_FLAGS | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER | SA_RESETHAND | FLAG_RESTORER | \
     FLAG_EXPOSE_TAGBITS)

PER_PROCESS struct lock actions_lock;
static PER_PROCESS _Atomic bool is_applying_default; // written under actions_lock
static PER_PROCESS struct signal_action actions[SIGNAL_COUNT + 1];
static PER_PROCESS _Atomic uint64_t handled_signals, ignored_signals, customized_signals;
static PER_PROCESS _Atomic uint64_t redirected_signals; // their action in the kernel is `internal_handler`
static signal_handler *internal_handler;

uint64_t signal_set_kernel_mask(int how, uint64_t set) {
    uint64_t old = ~INTERCEPTED_SIGNALS;
    SYS(rt_sigprocmask, how, &set, &old, sizeof set);
    return old;
}

void signal_queue_on_current_m(const siginfo_t *info) {
    long tid = SYS(gettid);
    // A seccomp filter may forbid rt_tgsigqueueinfo.
    if (SYS(rt_tgsigqueueinfo, process_id, tid, info->si_signo, info))
        SYS(kill, process_id, info->si_signo);
}

static long set_kernel_action(int signal, const struct signal_action *action) {
    return SYS(rt_sigaction, signal, action, NULL, sizeof action->mask);
}

static bool is_handler(uintptr_t handler) {
    return handler != (uintptr_t)SIG_DFL && handler != (uintptr_t)SIG_IGN;
}

static long install_action(int signal, const struct signal_action *action) {
    uint64_t bit = SIGNAL_BIT(signal);
    if (!is_handler(action->handler) && !(INTERCEPTED_SIGNALS & bit)) {
        long error = set_kernel_action(signal, action);
        if (!error)
            redirected_signals &= ~bit;
        return error;
    }
    redirected_signals |= bit & ~UNBLOCKABLE_SIGNALS;
    // The SIGSYS handler returns by a jump, without rt_sigreturn, so its action must not change the mask.
    const struct signal_action internal = {
        .handler = (uintptr_t)internal_handler,
        .flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | FLAG_RESTORER | (action->flags & CHILD_FLAGS) |
                 (signal == SIGSYS ? SA_NODEFER : 0),
        .restorer = (uintptr_t)sys_sigreturn,
        .mask = signal == SIGSYS ? 0 : UINT64_MAX,
    };
    return set_kernel_action(signal, &internal);
}

static void record_action(int signal, const struct signal_action *action) {
    uint64_t bit = SIGNAL_BIT(signal);
    bool ignores = action->handler == (uintptr_t)SIG_IGN || (!action->handler && IGNORED_BY_DEFAULT & bit);
    bool is_customized = action->handler || action->flags || action->restorer || action->mask;
    actions[signal] = *action;
    customized_signals = is_customized ? customized_signals | bit : customized_signals & ~bit;
    handled_signals = is_handler(action->handler) ? handled_signals | bit : handled_signals & ~bit;
    ignored_signals = ignores ? ignored_signals | bit : ignored_signals & ~bit;
}

void actions_import(signal_handler *handler, uint64_t signals) {
    internal_handler = handler;
    for (uint64_t remaining = signals; remaining; remaining &= remaining - 1) {
        struct signal_action action = {0};
        SYS(rt_sigaction, get_lowest_signal(remaining), NULL, &action, sizeof action.mask);
        record_action(get_lowest_signal(remaining), &action);
    }
    actions_reinstall(signals & (handled_signals | INTERCEPTED_SIGNALS));
}

void actions_install_native(uint64_t signals) {
    for (; signals; signals &= signals - 1)
        set_kernel_action(get_lowest_signal(signals), &actions[get_lowest_signal(signals)]);
}

void actions_reinstall(uint64_t signals) {
    for (; signals; signals &= signals - 1)
        install_action(get_lowest_signal(signals), &actions[get_lowest_signal(signals)]);
}

void actions_restore_native(void) {
    actions_install_native(redirected_signals);
}

uint64_t actions_get_customized_set(void) {
    return customized_signals;
}

uint64_t actions_get_ignored_intercepted(void) {
    return ignored_signals & INTERCEPTED_SIGNALS;
}

bool action_has_handler(int signal) {
    return handled_signals & SIGNAL_BIT(signal);
}

bool action_is_ignored(int signal) {
    return ignored_signals & SIGNAL_BIT(signal);
}

// The kernel never applies a default action to the init process of a pid namespace.
bool action_default_discards(int signal) {
    return action_is_ignored(signal) || process_id == 1;
}

bool action_dumps_core(int signal) {
    return CORE_DUMP_SIGNALS & SIGNAL_BIT(signal) && !action_has_handler(signal) &&
           !action_default_discards(signal);
}

uint64_t actions_get_handled_set(void) {
    return load_relaxed(&handled_signals);
}

bool action_get_for_delivery(int signal, struct signal_action *action) {
    lock_acquire(&actions_lock, RANK_SIGNAL_ACTIONS);
    *action = actions[signal];
    bool has_handler = is_handler(action->handler);
    if (has_handler && action->flags & SA_RESETHAND) {
        struct signal_action reset = *action;
        reset.handler = (uintptr_t)SIG_DFL;
        record_action(signal, &reset);
        // Installing a default action that ignores would discard the queued signal, which SA_RESETHAND does
        // not do.
        if (!action_is_ignored(signal))
            install_action(signal, &reset);
    }
    lock_release(&actions_lock);
    return has_handler;
}

long action_replace(int signal, const struct signal_action *new, struct signal_action *old) {
    lock_acquire(&actions_lock, RANK_SIGNAL_ACTIONS);
    *old = actions[signal];
    long error = new ? install_action(signal, new) : 0;
    if (new && !error)
        record_action(signal, &(struct signal_action){new->handler, new->flags &KNOWN_FLAGS, new->restorer,
                                                      new->mask & ~UNBLOCKABLE_SIGNALS});
    lock_release(&actions_lock);
    return error;
}

void action_apply_default(int signal, const siginfo_t *info) {
    bool is_discarded = action_default_discards(signal);
    if (info && is_discarded)
        return;
    if (!(STOP_SIGNALS & SIGNAL_BIT(signal)) && !is_discarded && !action_has_handler(signal))
        shims_hooks.before_exit();
    lock_acquire(&actions_lock, RANK_SIGNAL_ACTIONS);
    if (!action_has_handler(signal)) {
        if (INTERCEPTED_SIGNALS & SIGNAL_BIT(signal) && !is_discarded)
            action_reset_for_crash(signal);
        if (info)
            signal_queue_on_current_m(info);
        is_applying_default = !is_discarded;
        signal_set_kernel_mask(SIG_SETMASK, signal_set_kernel_mask(SIG_UNBLOCK, SIGNAL_BIT(signal)));
        is_applying_default = false;
    }
    lock_release(&actions_lock);
}

void action_wait_for_default(void) {
    if (unlikely(is_applying_default)) {
        lock_acquire(&actions_lock, RANK_SIGNAL_ACTIONS);
        lock_release(&actions_lock);
    }
}

void action_reset_for_crash(int signal) {
    set_kernel_action(signal, &(struct signal_action){0});
}

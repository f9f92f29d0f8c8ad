#include "syscall_shims/dispatch/start.h"

#include <errno.h>
#include <sys/prctl.h>

#include "syscall_shims/core/call_site.h"
#include "syscall_shims/dispatch/dispatch.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/forward/call_alarm.h"
#include "syscall_shims/futex/kernel_mode.h"
#include "syscall_shims/futex/vfork_futex.h"
#include "syscall_shims/memory/mappings.h"
#include "syscall_shims/memory/stack_pool.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/signal_calls/posix_timers.h"
#include "syscall_shims/signals/alt_stack.h"
#include "syscall_shims/signals/deliver.h"
#include "syscall_shims/signals/main_thread.h"
#include "syscall_shims/signals/route.h"
#include "syscall_shims/threads/attached_state.h"
#include "syscall_shims/threads/sleep.h"

static void on_m_created(struct m *child, struct m *parent) {
    m_get_shim_state(child)->filter = m_get_shim_state(parent)->filter;
}

static struct g *on_m_started(struct m *m) {
    if (shims_hooks.enable_syscall_trap())
        fatal("a new kernel thread cannot catch syscalls");
    SYS(prctl, PR_SET_NAME, threads.default_name); // replaces the inherited name
    signal_set_kernel_mask(SIG_SETMASK, ~INTERCEPTED_SIGNALS);
    return dispatch_next_g(m);
}

static void on_sysmon_started(void) {
    tid_space_init(offsetof(struct thread, tid));
    threads_read_limit();
}

static int64_t on_signal_sent(struct m *sysmon) {
    if (!load_acquire(&threads.is_initialized))
        return clock_now() + MILLISECOND;
    posix_timers_relay_signals(sysmon);
    signal_route(sysmon);
    int64_t signal_poll_time = main_thread_poll_signals(sysmon);
    int64_t vfork_poll_time = vfork_futex_poll(sysmon);
    int64_t alarm_time = call_alarm_poll(sysmon);
    return MIN(MIN(signal_poll_time, vfork_poll_time), alarm_time);
}

static bool on_reclaim_resources(struct m *sysmon) {
    (void)sysmon;
    return stack_pool_trim();
}

// Returns true if `result` is 0.
static bool check_step(struct shims_start_error *error, enum shims_start_step step, const char *operation,
                       long result) {
    *error = (struct shims_start_error){step, {operation, result}};
    return !result;
}

// One mapping serves all that start-up allocates. With limited address space, that is less than MIN_BYTES.
static bool reserve_memory(struct shims_start_error *error) {
    enum { PREFERRED_BYTES = 15 << 18, MIN_BYTES = 3 << 20 };
    pages_detect_locking();
    bool is_reserved = pages_reserve(PREFERRED_BYTES) || pages_reserve(MIN_BYTES);
    return check_step(error, SHIMS_STEP_START_RUNTIME, "mmap", is_reserved ? 0 : -ENOMEM);
}

// The steps that run while sysmon initializes itself.
static bool finish_start(const struct shims_config *config, struct g *g, struct shims_start_error *error) {
    actions_import(config->signal_handler, ~INTERCEPTED_SIGNALS);
    if (!check_step(error, SHIMS_STEP_READ_MAPPINGS, "reading /proc/self/maps", mappings_init()) ||
        !check_step(error, SHIMS_STEP_PREPARE_PATCHING, "mprotect", config->hooks.prepare_patching()))
        return false;
    error->step = SHIMS_STEP_START_RUNTIME;
    return runtime_finish_start(g, &error->cause);
}

static bool start_runtime(const struct shims_config *config, struct shims_start_error *error) {
    const struct runtime_config runtime = {
        .hooks = {dispatch_pending_work, on_m_created, on_m_started, on_sysmon_started, on_signal_sent,
                  sleep_recompute_deadlines, on_reclaim_resources, config->hooks.serve_recorder},
        .read_clock = config->read_clock,
        .p_count = config->p_count,
        .max_m_count = config->max_m_count,
        .disabled_heuristics = config->disabled_heuristics,
        .allows_optional_syscalls = seccomp_allows_optional_syscalls(),
    };
    if (!reserve_memory(error) ||
        !check_step(error, SHIMS_STEP_ENABLE_TRAP, "prctl(PR_SET_SYSCALL_USER_DISPATCH)",
                    config->hooks.enable_syscall_trap()))
        return false;
    // Growing the descriptor table waits for an RCU grace period once there are other threads.
    internal_fd_init();
    error->step = SHIMS_STEP_START_RUNTIME;
    struct g *g = runtime_start(&runtime, &error->cause);
    if (g && finish_start(config, g, error)) {
        threads.main = thread_from_g(g);
        return true;
    }
    if (g)
        runtime_cancel_start();
    internal_fd_close_inherited();
    SYS(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF);
    return false;
}

// unshare(CLONE_VM) changes nothing, and fails if another task has the address space. A vfork child still has
// it for a moment after its parent has resumed.
static bool is_address_space_shared(void) {
    enum { MAX_WAIT_MS = 20 };
    for (int waited_ms = 0; seccomp_allows_optional_syscalls() && SYS(unshare, CLONE_VM) == -EINVAL;
         waited_ms++) {
        if (waited_ms == MAX_WAIT_MS)
            return true;
        SYS(poll, NULL, 0, 1);
    }
    return false;
}

bool shims_start(const struct shims_config *config, struct shims_start_error *error) {
    stack_t signal_stack = {0};
    SYS(sigaltstack, NULL, &signal_stack);
    *error = (struct shims_start_error){.step = SHIMS_STEP_CHECK_STACK};
    if (signal_stack.ss_flags & SS_ONSTACK)
        return false;

    uint64_t mask = signal_set_kernel_mask(SIG_SETMASK, UINT64_MAX);
    // A fork child keeps its parent's pages, since unmapping them would slow its activation.
    if (process_id && process_id == SYS(getpid))
        pages_unmap_all();
    process_state_reset();
    shims_hooks = config->hooks;
    seccomp_detect_inherited_filter();
    bool has_shared_vm_child = is_address_space_shared();
    call_site_init(config->syscall_function);
    signal_delivery_init(config->signal_restorer);
    actions_import(config->signal_handler, INTERCEPTED_SIGNALS); // a service M can receive these
    bool has_started = start_runtime(config, error);
    if (!has_started || g_table_is_address_space_limited())
        pages_release_reserve();
    if (!has_started) {
        actions_restore_native();
        signal_set_kernel_mask(SIG_SETMASK, mask);
        return false;
    }

    struct thread *t = threads.main;
    t->blocked_signals = mask;
    alt_stack_set(t, signal_stack, 0);
    m_install_signal_stack(thread_get_m(t));
    thread_init_main(t, config->slot_offset);
    attached_state_init_main();
    main_thread_import_signals(t);
    signal_route(thread_get_m(t));
    context_save_control(&t->g.context);
    // Such a child may share the TLS slot, which then stays NULL as it does in process_clone.
    if (has_shared_vm_child)
        kernel_mode_enter(t, KERNEL_MODE_SHARED_VM);
    else
        *thread_get_tls_slot(context_get_thread_pointer(&t->g.context)) = t;
    shims_are_running = true;
    ipi_enable(thread_get_m(t));
    signal_set_kernel_mask(SIG_SETMASK, ~INTERCEPTED_SIGNALS);
    return true;
}

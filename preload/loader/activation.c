#include "preload/loader/activation.h"

#include <string.h>

#include "preload/entry/signal_handler.h"
#include "preload/entry/syscall_entry.h"
#include "preload/inspect/debug_descriptor.h"
#include "preload/inspect/settings.h"
#include "preload/inspect/state_reader.h"
#include "preload/loader/api_request.h"
#include "preload/loader/dormant_state.h"
#include "preload/loader/embedded_decoder.h"
#include "preload/loader/environment.h"
#include "preload/loader/glibc_rseq.h"
#include "preload/loader/preflight.h"
#include "preload/loader/real_functions.h"
#include "preload/patch/patch.h"
#include "preload/record/recorder.h"
#include "preload/record/stack_sampler.h"
#include "preload/report/reporting.h"
#include "runtime/runtime.h"
#include "syscall_shims/dispatch/start.h"
#include "syscall_shims/memory/code_ranges.h"
#include "syscall_shims/memory/mappings.h"
#include "syscall_shims/seccomp/filter_state.h"

static struct settings settings;
static _Atomic bool has_fallen_back;
static int only_allowed_pid; // set by GORO_NO_CHILDREN

static void report_invalid_setting(const char *name, const char *value, const char *expected) {
    log_message("%s must be %s, not \"%.63s\"", name, expected, value);
}

static void report_unknown_setting(const char *name, const char *nearest_name) {
    if (dormant_state_allows_stderr_write())
        log_message("%s is not a setting, and is ignored; did you mean %s?", name, nearest_name);
}

static void identify_process_in_messages(void) {
    bool can_get_pid = !dormant_state.has_user_dispatch && seccomp_allows_on_every_m(__NR_getpid);
    log_set_process(program_invocation_short_name, can_get_pid ? (int)SYS(getpid) : 0);
}

static void read_settings(void) {
    bool are_valid = settings_read(&settings, environment_get_variable, report_invalid_setting);
    if (!settings.disable)
        settings_check_names(environment_get_all(), report_unknown_setting);
    if (!are_valid && settings.strict)
        SYS(exit_group, EXIT_REFUSED);
}

// Returns false if another thread has already recorded a fallback.
static bool record_fallback(struct activation_error error) {
    if (atomic_exchange(&has_fallen_back, true))
        return false;
    struct string_buffer reason =
        string_buffer_wrap(activation_state.fallback_reason, sizeof activation_state.fallback_reason);
    string_buffer_append(&reason, error.description);
    if (error.operation)
        string_buffer_append_format(&reason, ": %s failed with %s (%s)", error.operation,
                                    get_errno_name(error.result).text, strerrordesc_np((int)-error.result));
    activation_state.fallback_code = error.code;
    return true;
}

static void fall_back_to_native_threads(struct activation_error error) {
    if (!record_fallback(error))
        return;
    if (dormant_state_allows_stderr_write())
        log_message("%s%s", settings.strict ? STRICT_FAILURE_MESSAGE_PREFIX : FALLBACK_MESSAGE_PREFIX,
                    activation_state.fallback_reason);
    if (settings.strict)
        SYS(exit_group, EXIT_REFUSED);
}

// Checks for the fallbacks that log no message, and that GORO_STRICT permits.
static struct activation_error check_silent_fallback(struct loaded_object_features features) {
    if (settings.disable)
        return (struct activation_error){FALLBACK_DISABLED, "GORO_DISABLE is set"};
    if (only_allowed_pid && only_allowed_pid != SYS(getpid))
        return (struct activation_error){FALLBACK_DISABLED, "its parent had GORO_NO_CHILDREN set"};
    if (preflight_is_go_program(features))
        return (struct activation_error){FALLBACK_UNSUPPORTED_PROGRAM, "it is a Go program"};
    return (struct activation_error){FALLBACK_NONE};
}

static struct activation_error describe_shims_error(const struct shims_start_error *error) {
    static const struct activation_error errors[] = {
        [SHIMS_STEP_CHECK_STACK] = {FALLBACK_UNSUPPORTED_PROGRAM,
                                    "the first thread is being created on an alternate signal stack"},
        [SHIMS_STEP_READ_MAPPINGS] = {FALLBACK_NO_PROCFS, "the memory mappings are unknown"},
        [SHIMS_STEP_PREPARE_PATCHING] = {FALLBACK_CODE_NOT_WRITABLE, "libc's code cannot be made writable"},
        [SHIMS_STEP_ENABLE_TRAP] = {FALLBACK_NO_SYSCALL_DISPATCH, "syscall user dispatch is unavailable"},
        [SHIMS_STEP_START_RUNTIME] = {FALLBACK_RUNTIME_FAILED, "scheduler start-up"},
    };
    return (struct activation_error){errors[error->step].code, errors[error->step].description,
                                     error->cause.operation, error->cause.result};
}

static struct activation_error start_subsystems(struct loaded_object_features features,
                                                uintptr_t syscall_function) {
    // Without volatile, GCC 14 narrows the load of the offset to a form that the assembler rejects.
    volatile ptrdiff_t wide_slot_offset = (char *)&entry_current_thread - (char *)__builtin_thread_pointer();
    int32_t slot_offset = (int32_t)wide_slot_offset;
    const struct patch_config patch_config = {slot_offset,
                                              (uintptr_t)syscall_entry_libc,
                                              (uintptr_t)syscall_entry_foreign,
                                              code_ranges_get_protection,
                                              mappings_are_changing,
                                              embedded_decoder_load};
    struct activation_error error = preflight_check(features);
    if (error.code)
        return error;
    const char *description = context_init();
    if (description)
        return (struct activation_error){FALLBACK_UNSUPPORTED_CPU, description};
    description = patch_start(&patch_config);
    if (description)
        return (struct activation_error){FALLBACK_PATCHER_FAILED, description};

    entry_inspect_libc();
    const struct shims_config config = {
        .hooks = {entry_enable_syscall_trap, patch_invalidate_range, patch_release_range, patch_pause,
                  patch_resume, reporting_is_enabled, reporting_finish, patch_check_libc_writable,
                  recorder_serve, stack_sampler_take_sample, patch_disable},
        .signal_handler = entry_handle_signal,
        .signal_restorer = (uintptr_t)entry_signal_restorer,
        .syscall_function = syscall_function,
        .slot_offset = slot_offset,
        .read_clock = dormant_state.has_disabled_tsc ? NULL : loaded_objects_find_vdso_clock(),
        .p_count = settings.max_procs,
        .max_m_count = settings.max_threads,
        .disabled_heuristics = settings.disabled_heuristics,
    };
    if (settings.chaos)
        chaos_init(settings.chaos_seed);
    activation_state.start_time = read_kernel_clock(CLOCK_MONOTONIC);
    struct shims_start_error shims_error;
    if (!shims_start(&config, &shims_error))
        return describe_shims_error(&shims_error);
    if (dormant_state.has_perf_event)
        g_lock_to_m(thread_get_m(threads.main), &threads.main->g, LOCK_OBSERVED);
    glibc_rseq_adopt_or_disable(features.imports_rseq_symbols);
    reporting_start(&settings);
    api_reapply_requests();
    return (struct activation_error){FALLBACK_NONE};
}

int ensure_activated(void) {
    static bool has_read_settings;
    // Before goro's constructor has run this calls dlsym, whose malloc may create a thread and so re-enter.
    uintptr_t syscall_function = find_libc_syscall_function();
    if (shims_are_running || has_fallen_back)
        return 0;
    identify_process_in_messages();
    if (!has_read_settings) {
        has_read_settings = true;
        read_settings();
    }
    int saved_errno = errno;
    struct loaded_object_features features = loaded_objects_scan();
    struct activation_error error = check_silent_fallback(features);
    if (error.code)
        record_fallback(error);
    else
        error = start_subsystems(features, syscall_function);
    errno = saved_errno;
    if (error.result == -EAGAIN || error.result == -ENOMEM)
        return m_was_clone_invalid() ? EINVAL : EAGAIN;
    if (error.code)
        fall_back_to_native_threads(error);
    return 0;
}

// Applies the settings that affect a process which never creates a thread. Invalid values are reported only
// at activation.
static NOINLINE void apply_initial_settings(void) {
    int saved_errno = errno;
    struct settings initial_settings;
    settings_read(&initial_settings, environment_get_variable, NULL);
    if (!shims_are_running && settings_has_report(&initial_settings)) {
        identify_process_in_messages();
        reporting_on_load(&initial_settings, environment_has_inherited_reports);
    }
    if (initial_settings.no_children && environment_remove_library())
        only_allowed_pid = (int)SYS(getpid);
    errno = saved_errno;
}

__attribute__((constructor)) static void on_load(void) {
    if (environment_has_settings())
        apply_initial_settings();
}

__attribute__((destructor)) static void on_unload(void) {
    reporting_on_unload();
}

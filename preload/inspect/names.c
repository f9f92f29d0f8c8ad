#include "preload/inspect/names.h"

#include "runtime/runtime.h"
#include "syscall_shims/dispatch/private_calls.h"

// The tables are arrays of characters, because pointers would need relocation in every process at load time.

struct syscall_name get_syscall_name(long number) {
    static const char names[][28] = {
#include "preload/inspect/syscall_names.inc"
    };
    struct syscall_name name;
    struct string_buffer text = string_buffer_wrap(name.text, sizeof name.text);
    if ((unsigned long)number < ARRAY_SIZE(names) && names[number][0])
        string_buffer_append(&text, names[number]);
    else
        string_buffer_append_format(&text, "syscall_%u", (uint32_t)number);
    return name;
}

const char *get_lock_reason_name(unsigned bit) {
#define BIT(reason) __builtin_ctz(reason)
    _Static_assert(LOCK_TRYING == 1 << (LOCK_REASON_COUNT - 1), "each reason has a name");
    static const char names[LOCK_REASON_COUNT][16] = {
        [BIT(LOCK_AFFINITY)] = "affinity",
        [BIT(LOCK_PRIORITY)] = "priority",
        [BIT(LOCK_MEMORY_POLICY)] = "memory_policy",
        [BIT(LOCK_NO_NEW_PRIVS)] = "no_new_privs",
        [BIT(LOCK_NAMESPACES)] = "namespaces",
        [BIT(LOCK_OWN_FILES)] = "own_files",
        [BIT(LOCK_SECCOMP)] = "seccomp",
        [BIT(LOCK_CREDENTIALS)] = "credentials",
        [BIT(LOCK_OTHER_STATE)] = "other_state",
        [BIT(LOCK_CHILDREN)] = "children",
        [BIT(LOCK_SHARED_MUTEX)] = "shared_mutex",
        [BIT(LOCK_OBSERVED)] = "observed",
        [BIT(LOCK_IO_URING)] = "io_uring",
        [BIT(LOCK_REQUESTED)] = "requested",
        [BIT(LOCK_KERNEL_MODE)] = "kernel_mode",
        [BIT(LOCK_TRYING)] = "trying",
    };
    return names[bit];
}

struct syscall_name get_lock_call_name(long number) {
    if (number == PRIVATE_CALL_LOCK_THREAD)
        return (struct syscall_name){"goro_lock_thread"};
    if (number == PRIVATE_CALL_USE_SHARED_MUTEXES)
        return (struct syscall_name){"pthread_mutex_lock"};
    return number < 0 ? (struct syscall_name){""} : get_syscall_name(number);
}

const char *get_g_state_name(enum g_state state) {
    static const char names[G_STATE_COUNT][12] = {
        [G_RUNNING] = "running", [G_RUNNABLE] = "runnable", [G_SYSCALL] = "syscall", [G_WAITING] = "waiting"};
    return names[state];
}

const char *get_kernel_mode_reason_name(enum kernel_mode_reason reason) {
    static const char names[KERNEL_MODE_REASON_COUNT][20] = {
        [KERNEL_MODE_NONE] = "none",
        [KERNEL_MODE_SHARED_VM] = "shared_vm_child",
        [KERNEL_MODE_IO_URING_FUTEX] = "io_uring_futex",
        [KERNEL_MODE_IO_URING_OPAQUE] = "io_uring_opaque",
        [KERNEL_MODE_REALTIME_PRIORITY] = "realtime_priority",
        [KERNEL_MODE_SUPERVISED_FUTEX] = "supervised_futex",
    };
    return (unsigned)reason < ARRAY_SIZE(names) ? names[reason] : "unknown";
}

// Linked into every conformance case. Under goro it fails the case if the process is in native fallback, or
// if more threads are locked to a kernel thread than the case's ALLOW_LOCKED_THREADS declares (default 0).
//
// goro's counters describe the present only, so they are read at each event after which a lock could no
// longer be observed: thread exit, reaping a child, exit, exec, and sending or waiting for a signal that may
// be fatal. They are also read at thread start and join. The linker redirects those calls here with --wrap.
// The check itself exits with status 1, so the result does not depend on how the case would terminate.
#include "check.h"
#include "preload/include/goro.h"
#include <sys/single_threaded.h>

enum { UNLOCK_TIMEOUT_MS = 1000, RETRY_INTERVAL_MS = 5 };

// CHECK would call the wrapped _exit, and so the check again.
#define CHECK_OR_EXIT(cond, ...) \
    ((cond) ? (void)0 : (void)(dprintf(2, __VA_ARGS__), syscall(SYS_exit_group, 1)))

// ALLOW_LOCKED_THREADS overrides this definition.
__attribute__((weak)) int get_max_locked_threads(void) {
    return 0;
}

// ALLOW_NATIVE_FALLBACK overrides this definition.
__attribute__((weak)) int allows_native_fallback(void) {
    return 0;
}

// goro reads the variable at activation.
__attribute__((constructor)) static void cancel_strict_mode(void) {
    if (allows_native_fallback())
        unsetenv("GORO_STRICT");
}

// Nonzero in the initial process, and in a forked child once that calls pthread_create. The page is
// MADV_WIPEONFORK, because reading the counters in a child without threads would activate goro there.
static volatile pid_t *checked_pid;

// goro_read_counters also fails in a thread that shares its TLS with a CLONE_VM child, so only a failure of a
// thread's first read indicates native fallback.
static __thread int has_read_counters;

// Reads the counters again for up to UNLOCK_TIMEOUT_MS if too many threads are locked, because goro also
// locks a thread for the duration of one syscall, such as a fork in the main thread. Otherwise no syscall
// reaches the kernel, so this can run under a seccomp filter. It is not a cancellation point unless it fails.
static void check_multiplexing(const char *event) {
    if (!goro_request || !checked_pid || !*checked_pid || __libc_single_threaded)
        return;
    int saved_errno = errno;
    for (int elapsed_ms = 0;; elapsed_ms += RETRY_INTERVAL_MS) {
        struct goro_counters counters;
        int result = goro_read_counters(&counters);
        if (result && (has_read_counters || allows_native_fallback()))
            break;
        has_read_counters = 1;
        CHECK_OR_EXIT(result == 0, "not multiplexed at %s: goro is in native fallback (errno %d)\n", event,
                      errno);
        uint64_t max_count = get_max_locked_threads();
        if (counters.goroutines_locked <= max_count)
            break;
        CHECK_OR_EXIT(
            elapsed_ms < UNLOCK_TIMEOUT_MS,
            "not multiplexed at %s: %lu of %lu threads are locked, and ALLOW_LOCKED_THREADS permits %lu\n",
            event, counters.goroutines_locked, counters.goroutines, max_count);
        syscall(SYS_nanosleep, &(struct timespec){0, RETRY_INTERVAL_MS * 1000000L}, NULL);
    }
    errno = saved_errno;
}

// For calls that a vfork or CLONE_VM child makes, which shares checked_pid with its parent.
static void check_unless_sharing_memory(const char *event) {
    if (checked_pid && *checked_pid && *checked_pid == getpid())
        check_multiplexing(event);
}

__attribute__((constructor)) static void map_checked_pid(void) {
    pid_t *page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED && madvise(page, sizeof *page, MADV_WIPEONFORK) == 0);
    *page = getpid();
    checked_pid = page;
}

__attribute__((destructor)) static void check_at_exit(void) {
    check_multiplexing("exit");
}

// Passes a start routine to its new thread. The slots are static because cases measure and exhaust memory.
enum { START_SLOT_COUNT = 4096 };
static struct start_slot {
    atomic_bool is_used;
    void *(*function)(void *);
    void *argument;
} start_slots[START_SLOT_COUNT];

static struct start_slot *acquire_start_slot(void) {
    for (;; sched_yield())
        for (int i = 0; i < START_SLOT_COUNT; i++)
            if (!start_slots[i].is_used && !atomic_exchange(&start_slots[i].is_used, 1))
                return &start_slots[i];
}

static void check_at_thread_exit(void *unused) {
    check_multiplexing("thread exit");
}

static void *run_checked_thread(void *slot_address) {
    struct start_slot *slot = slot_address;
    void *(*function)(void *) = slot->function;
    void *argument = slot->argument, *result;
    slot->is_used = 0;
    check_multiplexing("thread start");
    pthread_cleanup_push(check_at_thread_exit, NULL);
    result = function(argument);
    pthread_cleanup_pop(1);
    return result;
}

// tests/conformance/meson.build lists the wrapped names.
#define DECLARE_WRAPPER(name) __typeof__(name) __real_##name, __wrap_##name

DECLARE_WRAPPER(pthread_create);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*function)(void *),
                          void *argument) {
    if (checked_pid && !*checked_pid)
        *checked_pid = getpid();
    struct start_slot *slot = acquire_start_slot();
    slot->function = function;
    slot->argument = argument;
    int error = __real_pthread_create(thread, attr, run_checked_thread, slot);
    if (error)
        slot->is_used = 0;
    return error;
}

// Defines a wrapper that calls check and then the real function.
#define WRAP(check, type, name, parameters, arguments) \
    DECLARE_WRAPPER(name); \
    type __wrap_##name parameters { \
        check(#name); \
        return __real_##name arguments; \
    }

// clang-format off
WRAP(check_multiplexing, int, pthread_join, (pthread_t thread, void **result), (thread, result))
WRAP(check_multiplexing, pid_t, waitpid, (pid_t pid, int *status, int options), (pid, status, options))
WRAP(check_multiplexing, int, pause, (void), ())
WRAP(check_multiplexing, int, kill, (pid_t pid, int sig), (pid, sig))
WRAP(check_multiplexing, int, raise, (int sig), (sig))
WRAP(check_multiplexing, void, abort, (void), ())
WRAP(check_unless_sharing_memory, void, _exit, (int status), (status))
WRAP(check_unless_sharing_memory, int, execv, (const char *path, char *const argv[]), (path, argv))
WRAP(check_unless_sharing_memory, int, execve, (const char *path, char *const argv[], char *const envp[]), (path, argv, envp))
// clang-format on

// execl and execle are variadic, so their wrappers collect the arguments and call the checked execve.
static int exec_argument_list(const char *path, const char *first_argument, va_list *arguments,
                              int has_envp) {
    char *argv[32] = {(char *)first_argument};
    for (int i = 0; argv[i]; i++) {
        REQUIRE(i + 1 < ARRAY_SIZE(argv));
        argv[i + 1] = va_arg(*arguments, char *);
    }
    return __wrap_execve(path, argv, has_envp ? va_arg(*arguments, char **) : environ);
}

int __wrap_execl(const char *path, const char *first_argument, ...) {
    va_list arguments;
    va_start(arguments, first_argument);
    int result = exec_argument_list(path, first_argument, &arguments, 0);
    va_end(arguments);
    return result;
}

int __wrap_execle(const char *path, const char *first_argument, ...) {
    va_list arguments;
    va_start(arguments, first_argument);
    int result = exec_argument_list(path, first_argument, &arguments, 1);
    va_end(arguments);
    return result;
}

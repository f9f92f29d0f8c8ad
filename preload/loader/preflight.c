#include "preload/loader/preflight.h"

#include <sys/stat.h>

#include "preload/loader/dormant_state.h"
#include "runtime/runtime.h"
#include "syscall_shims/seccomp/filter_state.h"

// Every sanitizer runtime defines this. They keep state per kernel thread, or create threads with a raw
// clone.
extern void __sanitizer_set_report_path(const char *path) __attribute__((weak, visibility("default")));

// cgo exports this from a Go program or library.
extern void crosscall2(void) __attribute__((weak, visibility("default")));

bool preflight_is_go_program(struct loaded_object_features features) {
    return crosscall2 || features.has_go_runtime;
}

struct activation_error preflight_check(struct loaded_object_features features) {
    enum { LINK_COUNT_WITH_ONE_THREAD = 3 };
    if (__sanitizer_set_report_path)
        return (struct activation_error){FALLBACK_UNSUPPORTED_PROGRAM, "the program has a sanitizer runtime"};
    if (features.has_valgrind)
        return (struct activation_error){
            FALLBACK_UNSUPPORTED_PROGRAM,
            "the program runs under valgrind, which emulates neither FSGSBASE nor syscall user dispatch"};
    // These two precede all syscalls, any of which could raise SIGSYS.
    if (dormant_state.has_user_dispatch)
        return (struct activation_error){FALLBACK_UNSUPPORTED_PROGRAM,
                                         "the program uses syscall user dispatch"};
    if (!seccomp_allows_runtime())
        return (struct activation_error){FALLBACK_SECCOMP_FILTER,
                                         "the program's seccomp filter forbids syscalls that goro requires"};
    struct stat task_directory = {0};
    long result = SYS(stat, "/proc/self/task", &task_directory);
    if (result)
        return (struct activation_error){FALLBACK_NO_PROCFS, "/proc is unavailable", "stat(/proc/self/task)",
                                         result};
    if (task_directory.st_nlink != LINK_COUNT_WITH_ONE_THREAD || SYS(gettid) != SYS(getpid))
        return (struct activation_error){FALLBACK_UNSUPPORTED_PROGRAM,
                                         "the process already has other threads"};
    return (struct activation_error){FALLBACK_NONE};
}

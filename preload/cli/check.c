// `goro check` activates goro in a child process, the probe, because version numbers do not show what a
// kernel or a sandbox permits.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "preload/cli/command.h"
#include "preload/cli/library.h"
#include "preload/cli/program.h"
#include "preload/inspect/settings.h"
#include "preload/inspect/state_reader.h"
#include "preload/inspect/version.h"
#include "runtime/runtime.h"
#include "syscall_shims/core/thread.h"

// The probe exits with 0, with EXIT_FAILURE, or with one of these.
enum { EXIT_PROBE_RESOURCE_LIMIT = 31, EXIT_PROBE_FALLBACK_BASE = 32 /* plus an enum fallback_code */ };

static void *store_tid(void *tid) {
    *(int *)tid = gettid();
    return NULL;
}

// Returns FALLBACK_NONE unless this build of the library is loaded and has fallen back to native threads.
static enum fallback_code get_fallback_code(void) {
    const struct debug_descriptor *descriptor = dlsym(RTLD_DEFAULT, DEBUG_DESCRIPTOR_SYMBOL);
    if (!descriptor || strcmp(descriptor->version, GORO_BUILD_VERSION) != 0 ||
        !state_layout_matches(descriptor))
        return FALLBACK_NONE;
    return descriptor->activation_state->fallback_code;
}

int probe_main(void) {
    pthread_t thread;
    int tid = 0;
    int error = pthread_create(&thread, NULL, store_tid, &tid);
    if (!error)
        pthread_join(thread, NULL);
    enum fallback_code code = get_fallback_code();
    if (code)
        return EXIT_PROBE_FALLBACK_BASE + (int)code;
    if (error)
        exit_with_error(error == EAGAIN ? EXIT_PROBE_RESOURCE_LIMIT : EXIT_FAILURE,
                        "pthread_create failed: %s", strerror(error));
    return tid_is_virtual(tid) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static _Noreturn void exec_probe(const char *library, int stderr_fd) {
    dup2(stderr_fd, STDERR_FILENO);
    clearenv();
    library_preload(library);
    execl("/proc/self/exe", "goro", PROBE_COMMAND, NULL);
    exit_with_error(errno == ENOENT ? EXIT_PROBE_FALLBACK_BASE + FALLBACK_NO_PROCFS : EXIT_FAILURE,
                    "execve(/proc/self/exe) failed: %s", strerror(errno));
}

struct probe_result {
    const char *failure_reason; // NULL if the probe's thread ran as a goroutine
    int exit_status;            // -1 if a signal killed the probe
};

static const char *skip_optional_prefix(const char *string, const char *prefix) {
    const char *rest = string_skip_prefix(string, prefix);
    return rest ? rest : string;
}

// Skips "goro: ", and the "NAME[PID]: " of a message from the library.
static const char *skip_message_prefix(const char *message) {
    const char *pid_end = strstr(message, "]: ");
    return pid_end ? pid_end + strlen("]: ") : skip_optional_prefix(message, "goro: ");
}

static struct probe_result run_probe(const char *library) {
    static char message[512];
    int pipe_fds[2], status = 0;
    signal(SIGCHLD, SIG_DFL);
    if (pipe2(pipe_fds, O_CLOEXEC))
        exit_with_error(EXIT_FAILURE, "cannot start the probe process: pipe2 failed: %s", strerror(errno));
    pid_t child = fork();
    if (child < 0)
        exit_with_error(EXIT_FAILURE, "cannot start the probe process: fork failed: %s", strerror(errno));
    if (!child)
        exec_probe(library, pipe_fds[1]);
    close(pipe_fds[1]);
    waitpid(child, &status, 0);
    bool has_message = read(pipe_fds[0], message, sizeof message - 1) > 0;
    close(pipe_fds[0]);
    message[strcspn(message, "\n")] = '\0';

    struct probe_result result = {.exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1};
    if (status && has_message)
        result.failure_reason = skip_optional_prefix(skip_message_prefix(message), FALLBACK_MESSAGE_PREFIX);
    else if (status)
        result.failure_reason =
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the library had no effect";
    return result;
}

static const char *get_advice(int probe_exit_status) {
    if (probe_exit_status == EXIT_PROBE_RESOURCE_LIMIT)
        return "raise the limits on processes and memory";
    switch (probe_exit_status - EXIT_PROBE_FALLBACK_BASE) {
    case FALLBACK_NO_SYSCALL_DISPATCH:
        return "use Linux 5.11 or later, and allow prctl(PR_SET_SYSCALL_USER_DISPATCH) in any sandbox";
    case FALLBACK_NO_PROCFS:
        return "mount /proc";
    case FALLBACK_CODE_NOT_WRITABLE:
        return "allow writable code in the security policy (SELinux, MemoryDenyWriteExecute=)";
    case FALLBACK_PATCHER_FAILED:
        return "allow membarrier and executable memory in the security policy";
    case FALLBACK_UNSUPPORTED_CPU:
        return "use a CPU and a kernel that support FSGSBASE and XSAVE";
    default:
        return "use x86-64 Linux 5.11 or later with glibc 2.35 or later, outside any sandbox that forbids "
               "this";
    }
}

static void write_finding(const char *verdict, const char *subject, const char *finding, const char *advice) {
    output_format(&standard_output, "%-6s", verdict);
    output_escaped(&standard_output, subject);
    output_format(&standard_output, " ");
    output_escaped(&standard_output, finding);
    output_format(&standard_output, "\n");
    if (advice)
        output_format(&standard_output, "      what to do: %s\n", advice);
}

static bool check_system(void) {
    struct utsname kernel = {0};
    char subject[256];
    uname(&kernel);
    snprintf(subject, sizeof subject, "Linux %s with glibc %s:", kernel.release, gnu_get_libc_version());
    const char *library = library_find(EXIT_FAILURE);
    const struct probe_result probe = run_probe(library);
    const char *reason = probe.failure_reason;
    write_finding("ok", "the library is", library, NULL);
    write_finding(reason ? "no" : "ok", subject, reason ? reason : "a trial thread ran as a goroutine",
                  reason ? get_advice(probe.exit_status) : NULL);
    return !reason;
}

static void report_invalid_setting(const char *name, const char *value, const char *expected) {
    char advice[128];
    (void)value;
    snprintf(advice, sizeof advice, "set it to %s", expected);
    write_finding("no", name, "has an invalid value", advice);
}

static void report_unknown_setting(const char *name, const char *nearest_name) {
    char finding[128];
    snprintf(finding, sizeof finding, "is not a setting, and is ignored; did you mean %s?", nearest_name);
    write_finding("note", name, finding, NULL);
}

static bool check_settings(void) {
    struct settings settings;
    bool are_valid = settings_read(&settings, getenv, report_invalid_setting);
    settings_check_names(environ, report_unknown_setting);
    if (settings.disable)
        write_finding("no", "GORO_DISABLE", "is set", "unset it");
    return are_valid && !settings.disable;
}

static bool check_program(const char *name) {
    struct program program;
    int error = program_examine(name, &program);
    if (error)
        exit_with_error(EXIT_FAILURE, "cannot check %s: %s", name, strerror(error));
    write_finding(program.problem ? "no" : "ok", program.path,
                  program.problem ? program.problem : "is a dynamically linked x86-64 program",
                  program.advice);
    if (program.note)
        write_finding("note", program.path, program.note, NULL);
    if (program.is_script)
        write_finding("note", name,
                      "is a script, so only its interpreter was checked, and no program that it starts",
                      "check each program that the script starts");
    return !program.problem;
}

static int check_main(int argc, char **argv) {
    static const struct option options[] = {HELP_OPTION, {0}};
    get_next_option(argc, argv, "+:h", options);
    if (argc - optind > 1)
        exit_with_error(EXIT_USAGE, "check takes at most one program; try 'goro check --help'");
    bool is_supported = check_system();
    is_supported &= check_settings();
    if (optind < argc)
        is_supported &= check_program(argv[optind]);
    return is_supported ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command check_command = {
    .name = "check",
    .arguments = "[PROGRAM]",
    .description = "Report whether goro works on this system, and for a program",
    .options = "",
    .main = check_main,
};

#include "runtime/base/log.h"

#include <signal.h>
#include <unistd.h>

#include "runtime/base/string_buffer.h"

static char process_prefix[64];

void log_set_process(const char *name, int pid) {
    struct string_buffer prefix = string_buffer_wrap(process_prefix, sizeof process_prefix);
    string_buffer_append_format(&prefix, "%.40s", name);
    if (pid)
        string_buffer_append_format(&prefix, "[%d]", pid);
    string_buffer_append(&prefix, ": ");
}

static void write_line(long fd, const char *format, va_list arguments) {
    char line[512];
    struct string_buffer buffer = string_buffer_wrap(line, sizeof line - 1);
    string_buffer_append(&buffer, "goro: ");
    string_buffer_append(&buffer, process_prefix);
    string_buffer_append_vformat(&buffer, format, arguments);
    // Arguments may quote the environment, which must not send control codes to the terminal.
    for (size_t i = 0; i < buffer.length; i++)
        if (line[i] < ' ' || line[i] > '~')
            line[i] = '?';
    line[buffer.length] = '\n';
    SYS(write, fd, line, buffer.length + 1);
}

void log_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(STDERR_FILENO, format, arguments);
    va_end(arguments);
}

// A service thread has a private descriptor table, so it copies stderr from the process's first thread.
static long get_process_stderr(void) {
    long pid = SYS(getpid);
    long pidfd = SYS(pidfd_open, pid, 0);
    long fd = SYS(pidfd_getfd, pidfd, STDERR_FILENO, 0);
    return fd >= 0 ? fd : STDERR_FILENO;
}

void fatal(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line(get_process_stderr(), format, arguments);
    va_end(arguments);
    const uint64_t default_action[4] = {0};
    const uint64_t abort_signal = 1U << (SIGABRT - 1);
    SYS(rt_sigaction, SIGABRT, default_action, NULL, sizeof abort_signal);
    SYS(rt_sigprocmask, SIG_UNBLOCK, &abort_signal, NULL, sizeof abort_signal);
    long tid = SYS(gettid);
    SYS(tkill, tid, SIGABRT);
    __builtin_trap();
}

// The main thread's syscall runs even if a tracer attaches at that moment, and detaches with signal 0 from
// the first stop, as gperftools does. Under goro that stop may be for a SIGSYS, ahead of the tracer's
// SIGSTOP.
#include "child_process.h"
#include <stdbool.h>
#include <sys/ptrace.h>

enum { IPI_SIGNAL = 33 };

static struct { atomic_bool is_ready, is_traced; } * shared;

static void do_nothing(long unused) {}

static _Noreturn void run_tracee(pid_t parent) {
    run_threads(1, do_nothing);
    shared->is_ready = true;
    while (!shared->is_traced) {
    }
    long result = SYS_getppid;
    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
    CHECK(result == parent, "getppid returned %ld, expected %d", result, parent);
    _exit(0);
}

static bool is_ipi_pending(pid_t pid) {
    char line[256];
    unsigned long pending = 0;
    snprintf(line, sizeof line, "/proc/%d/status", pid);
    FILE *file = fopen(line, "r");
    REQUIRE(file != NULL);
    while (fgets(line, sizeof line, file))
        if (!strncmp(line, "SigPnd:", strlen("SigPnd:")))
            pending = strtoul(line + strlen("SigPnd:"), NULL, 16);
    fclose(file);
    return pending >> (IPI_SIGNAL - 1) & 1;
}

int main(void) {
    shared = map_shared_memory(sizeof *shared);
    pid_t parent = getpid(), child = fork_checked();
    if (!child)
        run_tracee(parent);
    WAIT_UNTIL(shared->is_ready, "the child did not run its thread");
    if (ptrace(PTRACE_SEIZE, child, 0, 0)) {
        kill(child, SIGKILL);
        return SKIP;
    }
    shared->is_traced = true;
    int status;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        if (WSTOPSIG(status) != SIGSYS) {
            REQUIRE(ptrace(PTRACE_CONT, child, 0, (long)WSTOPSIG(status)) == 0);
            continue;
        }
        REQUIRE(tgkill(child, child, SIGSTOP) == 0);
        WAIT_UNTIL(is_ipi_pending(child), "sysmon did not notice the pending SIGSTOP");
        REQUIRE(kill(child, SIGCONT) == 0 && ptrace(PTRACE_DETACH, child, 0, 0) == 0);
    }
    CHECK(status == 0, "the child ended with status %#x", status);
}

#include "preload/cli/stack_capture.h"

#include <errno.h>
#include <string.h>

#include "preload/cli/core_file.h"
#include "preload/cli/ptrace_stop.h"
#include "preload/cli/remote_memory.h"
#include "preload/cli/target.h"

enum { MAX_ATTEMPTS = 8 };

static void unwind_saved(struct stack_capture *capture) {
    struct context *context = &capture->g.thread.g.context;
    unwind_stack(context_get_frame(context), context_get_form(context) != FORM_INTERRUPTED, &capture->stack);
}

static bool has_run_since_read(struct goroutine *g) {
    struct g *previous = &g->thread.g;
    struct g current;
    return !remote_read_uncached(&current, g->address, sizeof current) || current.m != previous->m ||
           current.parked_at_ms != previous->parked_at_ms ||
           memcmp(context_get_frame(&current.context), context_get_frame(&previous->context),
                  sizeof(struct frame)) != 0;
}

static void unwind_running(const struct frame *registers, void *argument) {
    struct stack_capture *capture = argument;
    const struct m *address = capture->g.thread.g.m;
    const struct thread *thread = capture->g.address;
    struct goroutine current;
    struct m_snapshot m;
    state_read_m(&target.reader, address, &m);
    if (!state_read_goroutine(&target.reader, thread, &current) || current.thread.g.m != address ||
        current.thread.tid != capture->g.thread.tid)
        return;
    capture->g = current;
    uintptr_t sp = frame_get_sp(registers);
    if (sp < m.stack_bottom || sp > m.stack_top) {
        unwind_stack(registers, false, &capture->stack);
        capture->warning = NULL;
    } else if (sp - m.stack_bottom > (m.stack_top - m.stack_bottom) / 2) { // on the scheduler stack
        unwind_saved(capture);
        capture->warning = NULL;
    }
}

static int inspect_running_g(struct stack_capture *capture) {
    const struct m *address = capture->g.thread.g.m;
    if (!target.is_core)
        return ptrace_inspect_m(address, unwind_running, capture);
    struct m_snapshot m;
    state_read_m(&target.reader, address, &m);
    return core_file_inspect_thread(m.tid, unwind_running, capture);
}

// Returns false if the caller should retry.
static bool try_capture(struct stack_capture *capture) {
    capture->warning = "it ran during every capture attempt, so this stack may be inconsistent";
    if (capture->g.state != G_RUNNING) {
        unwind_saved(capture);
        if (!has_run_since_read(&capture->g))
            capture->warning = NULL;
        return !capture->warning;
    }
    int error = inspect_running_g(capture);
    if (!capture->warning)
        return true;
    // The saved registers are those of the G's last syscall, and no longer match its stack.
    capture->stack.depth = 0;
    capture->warning = error == ETIMEDOUT ? "no stack: its M did not stop for PTRACE_INTERRUPT"
                       : error == EPERM
                           ? "no stack: PTRACE_SEIZE failed with EPERM; a debugger may be attached"
                           : "no stack: its M could not be stopped while running it";
    return error == ETIMEDOUT;
}

bool capture_stack(struct stack_capture *capture) {
    for (int attempt = 1; !try_capture(capture) && attempt < MAX_ATTEMPTS; attempt++) {
        remote_invalidate_cache();
        if (!state_read_goroutine(&target.reader, capture->g.address, &capture->g))
            return false;
    }
    return true;
}

#include "preload/cli/wait_reason.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/poll.h>
#include <sys/syscall.h>

#include "preload/cli/remote_memory.h"
#include "preload/cli/symbols.h"
#include "preload/cli/target.h"
#include "preload/inspect/names.h"

static void describe_futex(struct wait_reason *wait, const long arg[6]) {
    if (wait->kind == WAIT_MUTEX) {
        uint32_t owner;
        remote_read(&owner, (const void *)wait_get_owner_address(arg), sizeof owner);
        wait->tid = (int)(owner & FUTEX_TID_MASK);
    } else if (wait->kind == WAIT_THREAD_EXIT) {
        wait->tid = (int)arg[2];
    }
    if (wait->remaining_ns < 0 && !arg[3])
        wait->remaining_ns = NO_DEADLINE;
}

static void describe_poll(struct wait_reason *wait, const long arg[6]) {
    struct pollfd entry;
    bool has_one_entry = arg[1] == 1 && remote_read(&entry, (const void *)arg[0], sizeof entry);
    wait->kind = has_one_entry ? WAIT_DESCRIPTOR : WAIT_DESCRIPTORS;
    wait->object = (uint32_t)(has_one_entry ? entry.fd : arg[1]);
}

struct wait_reason get_wait_reason(const struct goroutine *g) {
    const struct thread *thread = &g->thread;
    struct context context = thread->g.context;
    struct frame *frame = context_get_frame(&context);
    const long *arg = frame_get_arguments(frame);
    struct wait_reason wait = {
        .number = -1, .object = (uintptr_t)arg[0], .elapsed_ns = -1, .remaining_ns = -1};
    if (g->state == G_RUNNABLE && thread->g.usage.runnable_since && !target.is_core)
        wait.elapsed_ns = MAX(read_kernel_clock(CLOCK_MONOTONIC) - thread->g.usage.runnable_since, 0);
    if (g->state != G_WAITING && g->state != G_SYSCALL)
        return wait;
    wait.number = (int)frame_get_syscall_number(frame);
    if (g->state == G_WAITING && target.is_core) { // which does not record the time
        wait.remaining_ns = thread->deadline == NO_DEADLINE ? NO_DEADLINE : -1;
    } else if (g->state == G_WAITING) {
        wait.elapsed_ns =
            ((uint32_t)(read_kernel_clock(CLOCK_MONOTONIC) / MILLISECOND) - thread->g.parked_at_ms) *
            MILLISECOND;
        wait.remaining_ns = thread->deadline == NO_DEADLINE
                                ? NO_DEADLINE
                                : MAX(thread->deadline - read_kernel_clock(thread->deadline_clock), 0);
    }
    wait.kind = wait_classify(wait.number, arg);
    if (wait.number == SYS_futex)
        describe_futex(&wait, arg);
    else if (wait.kind == WAIT_DESCRIPTORS)
        describe_poll(&wait, arg);
    return wait;
}

bool wait_reason_is_untimed_futex(const struct wait_reason *wait) {
    return wait->number == SYS_futex && wait->remaining_ns == NO_DEADLINE;
}

static void write_descriptor(struct output *out, uint32_t fd) {
    char file[PATH_MAX];
    output_format(out, " fd %lu", (unsigned long)fd);
    if (target_read_descriptor_path(fd, file)) {
        output_format(out, " (");
        output_escaped(out, file);
        output_format(out, ")");
    }
}

static void write_call(struct output *out, const struct wait_reason *wait, bool (*is_live)(int tid),
                       bool is_brief) {
    if (wait->kind == WAIT_MUTEX && is_live(wait->tid)) {
        output_format(out, "mutex");
        if (!is_brief)
            output_format(out, " 0x%lx", wait->object);
        symbols_write_variable(out, wait->object);
        output_format(out, " held by %lu", (unsigned long)wait->tid);
    } else if (wait->kind == WAIT_THREAD_EXIT && is_live(wait->tid)) {
        output_format(out, "exit of thread %lu", (unsigned long)wait->tid);
    } else if (wait->number == SYS_futex) {
        output_format(out, "futex 0x%lx", wait->object);
    } else {
        output_format(out, "%s", get_syscall_name(wait->number).text);
    }
    if (wait->kind == WAIT_DESCRIPTOR)
        write_descriptor(out, (uint32_t)wait->object);
    else if (wait->kind == WAIT_DESCRIPTORS)
        output_format(out, " of %lu descriptors", wait->object);
}

static void write_times(struct output *out, const struct wait_reason *wait) {
    if (wait->elapsed_ns >= 0)
        output_format(out, ", for %s",
                      wait->elapsed_ns ? format_duration((uint64_t)wait->elapsed_ns).text : "under 1ms");
    if (wait->remaining_ns >= 0 && wait->remaining_ns != NO_DEADLINE)
        output_format(out, ", %s left", format_duration((uint64_t)wait->remaining_ns).text);
}

void wait_reason_write(struct output *out, const struct wait_reason *wait, bool (*is_live)(int tid)) {
    if (wait->number >= 0) {
        output_format(out, ": ");
        write_call(out, wait, is_live, false);
    }
    write_times(out, wait);
}

void wait_reason_write_brief(struct output *out, const struct wait_reason *wait, bool (*is_live)(int tid)) {
    if (wait->number >= 0)
        write_call(out, wait, is_live, true);
    write_times(out, wait);
}

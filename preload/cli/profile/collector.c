// A thread that is still waiting at the end has taken no sample, so its stack is unwound in the target's
// memory. That also happens in advance for long waits, in case the process exits first.
#include "preload/cli/profile/collector.h"

#include <stdlib.h>

#include "preload/cli/command.h"
#include "preload/cli/profile/profile.h"
#include "preload/cli/profile/reasons.h"
#include "preload/cli/record/periodic_task.h"
#include "preload/cli/record/session.h"
#include "preload/cli/remote_memory.h"
#include "preload/cli/target.h"

#define LONG_WAIT_NS (20 * MILLISECOND)
#define SCAN_STEP_NS (500 * MICROSECOND)
#define SCAN_INTERVAL_NS (10 * MILLISECOND)
#define MODULE_REFRESH_INTERVAL_NS (20 * MILLISECOND)

// Valid for as long as the account has this tid and `sample_count`.
struct waiting_stack {
    struct sample sample;
    uint32_t sample_count;
};

static struct waiting_stack *waiting_stacks; // by slot

static bool has_unknown_address(const struct call_stack *stack) {
    for (size_t i = 0; i < stack->depth; i++)
        if (stack->pcs[i] != SIGNAL_FRAME && !target_find_module(stack->pcs[i]))
            return true;
    return false;
}

// An unknown address may be in a library that the program has just loaded. Returns true if the stack should
// be unwound again.
static bool refresh_modules_for(const struct call_stack *stack) {
    static struct periodic_task refresh;
    if (!has_unknown_address(stack) || !periodic_task_begin(&refresh) || !session_is_target_running())
        return false;
    target_load_modules();
    unwind_flush_cache();
    periodic_task_end(&refresh, MODULE_REFRESH_INTERVAL_NS);
    return true;
}

static const struct stack *add_stack(const struct frame *frame, bool follows_syscall,
                                     const struct memory_copy *copy) {
    struct call_stack stack;
    unwind_stack_copy(frame, follows_syscall, copy, &stack);
    if (refresh_modules_for(&stack))
        unwind_stack_copy(frame, follows_syscall, copy, &stack);
    return profile_add_stack(&stack);
}

static const struct text *add_thread_name(struct thread_name name) {
    name.text[THREAD_NAME_BYTES] = '\0';
    return profile_add_text(name.text);
}

static void add_charge(struct sample sample, const struct charge *charge) {
    sample.time_ns = charge->own_ns;
    profile_add_sample(&sample);
    if (!charge->holding_ns)
        return;
    sample.time_ns = charge->holding_ns;
    sample.reason = reason_for_holding(charge->held_lock);
    profile_add_sample(&sample);
}

static void drain_samples(struct profile_buffer *buffer) {
    for (size_t i = 0; i < STACK_SAMPLE_COUNT; i++) {
        if (buffer->sample_states[i] != SAMPLE_READY)
            continue;
        const struct stack_sample *taken = &buffer->samples[i];
        uint32_t size = taken->stack_size;
        const struct memory_copy copy = {taken->stack_address, taken->stack, MIN(size, MAX_STACK_COPY_BYTES)};
        const struct sample sample = {taken->tid, add_thread_name(taken->name),
                                      add_stack(&taken->frame, taken->follows_syscall, &copy),
                                      taken->charge.own_ns ? reason_for_wait(&taken->charge.wait) : NULL};
        add_charge(sample, &taken->charge);
        buffer->sample_states[i] = SAMPLE_FREE;
    }
}

static bool has_waiting_stack(const struct account *account, uint32_t slot) {
    const struct waiting_stack *waiting = &waiting_stacks[slot];
    return waiting->sample.stack && waiting->sample.tid == account->tid &&
           waiting->sample_count == account->sample_count;
}

// A G with PENDING_SAMPLE set cannot return to the program, and so change its stack, without clearing it.
static void capture_waiting_stack(const struct account *account, uint32_t slot) {
    uint32_t sample_count = account->sample_count, next_slot = slot;
    struct goroutine g;
    if (!state_read_next_goroutine(&target.reader, &next_slot, &g) || g.thread.tid != account->tid ||
        g.state == G_RUNNING)
        return;
    struct context *context = &g.thread.g.context;
    struct sample sample = {
        g.thread.tid, add_thread_name(state_read_thread_name(&target.reader, &g.thread)),
        add_stack(context_get_frame(context), context_get_form(context) != FORM_INTERRUPTED, NULL),
        account->own_ns ? reason_for_wait(&account->wait) : NULL};
    uint32_t pending_work;
    remote_read_uncached(&pending_work, &g.address->g.pending_work, sizeof pending_work);
    if (pending_work & g.thread.g.pending_work & PENDING_SAMPLE)
        waiting_stacks[slot] = (struct waiting_stack){sample, sample_count};
}

static uint32_t get_slot_limit(const struct profile_buffer *buffer) {
    uint32_t limit = buffer->slot_limit;
    return MIN(limit, G_SLOT_LIMIT);
}

// Captures the stacks of accounts with at least `min_ns`, from `slot` on. Returns the slot at which
// `deadline` passed, or 0 after the last one.
static uint32_t scan_accounts(const struct profile_buffer *buffer, uint32_t slot, int64_t min_ns,
                              int64_t deadline) {
    if (!waiting_stacks)
        waiting_stacks = check_allocation(calloc(G_SLOT_LIMIT, sizeof *waiting_stacks));
    remote_invalidate_cache();
    for (uint32_t limit = get_slot_limit(buffer); slot < limit; slot++) {
        const struct account *account = &buffer->accounts[slot];
        if (account->own_ns + account->holding_ns < min_ns || has_waiting_stack(account, slot))
            continue;
        capture_waiting_stack(account, slot);
        if (read_kernel_clock(CLOCK_MONOTONIC) > deadline)
            return slot + 1;
    }
    return 0;
}

void collector_poll(struct profile_buffer *buffer) {
    static struct periodic_task scan;
    static uint32_t next_slot;
    drain_samples(buffer);
    if (periodic_task_begin(&scan)) {
        next_slot = scan_accounts(buffer, next_slot, LONG_WAIT_NS, scan.start_time + SCAN_STEP_NS);
        periodic_task_end(&scan, SCAN_INTERVAL_NS);
    }
}

static void add_unattributed_time(const char *label, int64_t time_ns) {
    static const struct call_stack no_frames;
    const struct location *reason = profile_add_pseudo_frame(label);
    profile_add_sample(&(struct sample){0, reason->label, profile_add_stack(&no_frames), reason, time_ns});
}

void collector_finish(struct profile_buffer *buffer) {
    // Threads that resume meanwhile still take their samples.
    uint32_t next_slot = 0;
    do {
        next_slot =
            scan_accounts(buffer, next_slot, 1, read_kernel_clock(CLOCK_MONOTONIC) + SCAN_INTERVAL_NS);
        drain_samples(buffer);
    } while (next_slot && session_is_target_running());
    int64_t lost_ns = buffer->lost_ns;
    for (uint32_t slot = 0; slot < get_slot_limit(buffer); slot++) {
        const struct charge charge = account_read(&buffer->accounts[slot]);
        if (has_waiting_stack(&buffer->accounts[slot], slot))
            add_charge(waiting_stacks[slot].sample, &charge);
        else
            lost_ns += charge.own_ns + charge.holding_ns;
    }
    add_unattributed_time("[goro scheduler]", buffer->runtime_ns);
    add_unattributed_time("[no stack]", lost_ns);
}

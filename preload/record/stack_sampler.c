#include "preload/record/stack_sampler.h"

#include "preload/record/accounts.h"

// The threshold is also raised after this many samples, without waiting for sysmon.
enum { BURST_SAMPLE_COUNT = 64 };

#define MAX_THRESHOLD_NS (86400 * SECOND)

static PER_PROCESS_WRITTEN struct {
    _Atomic int64_t threshold_ns;
    _Atomic uint32_t sample_count; // since stack_sampler_adjust_rate
} limiter;

void stack_sampler_reset(void) {
    limiter.threshold_ns = 0;
    limiter.sample_count = 0;
}

void stack_sampler_adjust_rate(int64_t elapsed_ns, int64_t max_rate) {
    int64_t threshold_ns = limiter.threshold_ns;
    if (atomic_exchange(&limiter.sample_count, 0) * SECOND > max_rate * elapsed_ns)
        threshold_ns = MAX(threshold_ns + threshold_ns / 8, elapsed_ns / 2);
    else
        threshold_ns -= threshold_ns / 8;
    limiter.threshold_ns = MIN(threshold_ns, MAX_THRESHOLD_NS);
}

// Returns false if the charge is to be discarded, and otherwise may scale it up.
static bool select_charge(struct charge *charge) {
    int64_t total_ns = charge->own_ns + charge->holding_ns, threshold_ns = limiter.threshold_ns;
    if (total_ns <= 0)
        return false;
    if (total_ns < threshold_ns) {
        if (clock_get_random(threshold_ns) >= total_ns)
            return false;
        bool is_own = clock_get_random(total_ns) < charge->own_ns;
        charge->own_ns = is_own ? threshold_ns : 0;
        charge->holding_ns = threshold_ns - charge->own_ns;
    }
    if (++limiter.sample_count % BURST_SAMPLE_COUNT == 0) {
        threshold_ns = MAX(threshold_ns, total_ns);
        limiter.threshold_ns = MIN(4 * threshold_ns, MAX_THRESHOLD_NS);
    }
    return true;
}

// A thread's control block lies above its stack. Any other stack is copied up to the first unreadable page.
static void copy_stack(struct stack_sample *sample, struct thread *t) {
    uintptr_t sp = frame_get_sp(thread_get_frame(t));
    uintptr_t start = stack_skip_red_zone(sp), control_block = (uintptr_t)t->clear_tid;
    size_t limit =
        control_block > sp ? MIN(control_block - start, MAX_STACK_COPY_BYTES) : MAX_STACK_COPY_BYTES;
    size_t size = 0;
    while (size < limit) {
        size_t chunk_size = MIN(limit - size, PAGE_BYTES - (start + size) % PAGE_BYTES);
        if (!user_copy(sample->stack + size, (const void *)(start + size), chunk_size))
            break;
        size += chunk_size;
    }
    sample->stack_address = start;
    sample->stack_size = (uint32_t)size;
}

void stack_sampler_take_sample(struct thread *t) {
    struct profile_buffer *profile = active_profile;
    if (!profile)
        return;
    struct charge charge = account_take_charge(profile, t);
    if (!select_charge(&charge))
        return;
    for (size_t i = 0; i < STACK_SAMPLE_COUNT; i++) {
        uint8_t state = load_relaxed(&profile->sample_states[i]);
        if (state != SAMPLE_FREE || !compare_swap(&profile->sample_states[i], &state, SAMPLE_WRITING))
            continue;
        struct stack_sample *sample = &profile->samples[i];
        sample->tid = t->tid;
        sample->name = state_read_thread_name(&local_state_reader, t);
        sample->charge = charge;
        sample->frame = *thread_get_frame(t);
        sample->follows_syscall = context_get_form(&t->g.context) != FORM_INTERRUPTED;
        copy_stack(sample, t);
        profile->sample_states[i] = SAMPLE_READY;
        return;
    }
    profile->lost_ns += charge.own_ns + charge.holding_ns;
}

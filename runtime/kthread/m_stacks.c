#include "runtime/kthread/m_stacks.h"

#include <sys/mman.h>

// In order of address: a guard page, the signal stack, a guard page, the scheduler stack, and a header that
// points to the M. An M that receives no signal touches only the last page.
enum {
    SIGNAL_STACK_BYTES = 64 << 10,
    SCHEDULER_STACK_BYTES = 64 << 10, // including the header
    HEADER_BYTES = 64,
    SIGNAL_STACK_OFFSET = PAGE_BYTES,
    SCHEDULER_STACK_OFFSET = SIGNAL_STACK_OFFSET + SIGNAL_STACK_BYTES + PAGE_BYTES,
    MAPPING_BYTES = SCHEDULER_STACK_OFFSET + SCHEDULER_STACK_BYTES,
    HEADER_OFFSET = MAPPING_BYTES - HEADER_BYTES,
};

enum { RESERVE_BATCH_COUNT = 8, MAX_RESERVE_COUNT = 64 };

static PER_PROCESS_WRITTEN struct {
    _Atomic uint32_t request_count;
    uint32_t count; // protected by the M table lock, as is the array
    char *mappings[MAX_RESERVE_COUNT];
} reserve;

// Only goro's own code runs on these stacks, and it has no recursion. A change of protection would wait for
// the address space's lock, so only the checked build, which runs every conformance case, has guards.
static void protect_guard_pages(const char *mapping) {
#ifdef GORO_CHECKS
    SYS(mprotect, mapping, PAGE_BYTES, PROT_NONE);
    SYS(mprotect, mapping + SCHEDULER_STACK_OFFSET - PAGE_BYTES, PAGE_BYTES, PROT_NONE);
#else
    (void)mapping;
#endif
}

void m_reserve_stacks(void) {
    if (load_relaxed(&reserve.request_count) >= MAX_RESERVE_COUNT)
        return;
    uint32_t index = reserve.request_count++;
    if (index % RESERVE_BATCH_COUNT || index >= MAX_RESERVE_COUNT || g_table_is_address_space_limited())
        return;
    char *batch = pages_map((size_t)RESERVE_BATCH_COUNT * MAPPING_BYTES);
    m_table_lock();
    for (size_t i = 0; batch && i < RESERVE_BATCH_COUNT; i++)
        reserve.mappings[reserve.count++] = batch + i * MAPPING_BYTES;
    m_table_unlock();
}

static struct m **get_header(char *signal_stack) {
    return (struct m **)(signal_stack - SIGNAL_STACK_OFFSET + HEADER_OFFSET);
}

bool m_map_stacks(struct m *m) {
    ASSERT_LOCK_HELD(&m_table.lock);
    if (!m->stacks)
        m->stacks = reserve.count ? reserve.mappings[--reserve.count] : pages_map(MAPPING_BYTES);
    if (!m->stacks)
        return false;
    protect_guard_pages(m->stacks);
    *get_header(m->stacks + SIGNAL_STACK_OFFSET) = m;
    m->stack_top = (uintptr_t)m->stacks + HEADER_OFFSET;
    return true;
}

// The program may be scanning what /proc/self/maps has listed, so the mapping stays unless it counts against
// a limit.
void m_release_stacks(struct m *m) {
    m->stack_top = 0; // so that m_is_on_own_stack is false once another M has these addresses
    if (!g_table_is_address_space_limited() && !SYS(madvise, m->stacks, MAPPING_BYTES, MADV_DONTNEED))
        return;
    pages_unmap(m->stacks, MAPPING_BYTES);
    m->stacks = NULL;
}

void m_install_signal_stack(const struct m *self) {
    const stack_t stack = {.ss_sp = self->stacks + SIGNAL_STACK_OFFSET, .ss_size = SIGNAL_STACK_BYTES};
    SYS(sigaltstack, &stack, NULL);
}

struct m *m_from_signal_context(const ucontext_t *context) {
    return *get_header(context->uc_stack.ss_sp);
}

bool m_is_on_own_stack(const struct m *m, uintptr_t sp) {
    return m->stack_top - sp <= HEADER_OFFSET;
}

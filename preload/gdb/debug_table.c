// The root of all that goro.py reads. The script reaches every type through this table, so it cannot confuse
// goro's names with the program's.
#include "runtime/kthread/m.h"
#include "syscall_shims/core/thread.h"

extern const char syscall_entry_dispatch_return[], context_pending_work_return[], sys_clone_finished[];

__attribute__((used)) const struct {
    const struct threads *threads;
    const struct g_table *g_table;
    const struct m_table *m_table;
    const char *entry_return_pc, *resume_return_pc; // the unwind rules at these addresses locate the G
    const char *outermost_pc;                       // a return address whose frame has no caller
    size_t slot_bytes, slab_slots;
    enum lock_reason lock_reasons; // only for its type
    uint8_t permit_parked, form_interrupted;
} goro_debug_table = {
    .threads = &threads,
    .g_table = &g_table,
    .m_table = &m_table,
    .entry_return_pc = syscall_entry_dispatch_return,
    .resume_return_pc = context_pending_work_return,
    .outermost_pc = sys_clone_finished,
    .slot_bytes = G_SLOT_BYTES,
    .slab_slots = G_SLAB_SLOTS,
    .permit_parked = PERMIT_PARKED,
    .form_interrupted = FORM_INTERRUPTED,
};

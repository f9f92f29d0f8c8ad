// The sizes, offsets and constants that the CLI relies on when it reads another process. Two builds of one
// version may differ in them, so the CLI compares the library's list with its own.
#pragma once

#include "preload/inspect/debug_descriptor.h"
#include "preload/inspect/recording.h"
#include "preload/patch/trap_log.h"
#include "runtime/core/stats.h"
#include "runtime/kthread/ipi.h"
#include "runtime/sched/group.h"
#include "syscall_shims/core/thread.h"

#define DEBUG_LAYOUT \
    sizeof(struct debug_descriptor), sizeof(struct activation_state), sizeof(struct stats), \
        sizeof(struct recorder_control), sizeof(struct recording), sizeof(struct trace_block), \
        sizeof(struct trap_log), sizeof(struct thread), sizeof(struct m), sizeof(struct p), \
        sizeof(struct g_slab), G_SLOT_BYTES, G_SLAB_SLOTS, PERMIT_PARKED, M_STATE_IN_SYSCALL, LOCK_TRYING, \
        M_SERVICE, P_RUNNING, offsetof(struct g, permit), offsetof(struct g, is_next), \
        offsetof(struct g, m), offsetof(struct g, locked_m), offsetof(struct g, parked_at_ms), \
        offsetof(struct g, cpu_ns), offsetof(struct g, usage), offsetof(struct m, lock_calls), \
        offsetof(struct g, context), offsetof(struct thread, deadline), offsetof(struct thread, clear_tid), \
        offsetof(struct thread, extra), offsetof(struct thread, tid), offsetof(struct thread, is_alive), \
        offsetof(struct thread_extra, has_name), offsetof(struct threads, default_name), \
        offsetof(struct m, ipi.was_received), offsetof(struct m, dedicated.lock_reasons), \
        offsetof(struct m, ipi.state), offsetof(struct m, cpu_time.charged_ns), \
        offsetof(struct m, spare.assignment), offsetof(struct m, role), offsetof(struct m, tid), \
        offsetof(struct m, stacks), offsetof(struct m, next), offsetof(struct m_table, all), \
        offsetof(struct p, switch_count), offsetof(struct p, runq.rings), offsetof(struct p, steal_count), \
        offsetof(struct p, detach_slots), offsetof(struct p, state), offsetof(struct p, stats), \
        offsetof(struct group_table, total_p_count), offsetof(struct group, preempted.count), \
        offsetof(struct group, idle.spinning_count), offsetof(struct g_table, slab_count), \
        offsetof(struct g_slab, resident), offsetof(struct stats, run_queue_delay)

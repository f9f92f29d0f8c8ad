// The lock order. A thread may acquire a lock only if its rank is higher than that of every lock that the
// thread holds. A build with GORO_CHECKS verifies this at each acquisition.
#pragma once

enum lock_rank {
    // syscall_shims/ and preload/
    RANK_SECCOMP_UPDATE, // installing a seccomp filter
    RANK_PROC_ENTRY,     // the position and contents of one open /proc file
    RANK_INTERNAL_FDS,   // goro's own descriptor numbers
    RANK_POSIX_TIMERS,   // the table of redirected POSIX timers
    RANK_TID_SPACE,      // the blocks of virtual tids
    RANK_THREAD,         // one thread's signal queue and lifetime
    RANK_THREAD_GROUPS,  // the kernel state of the scheduling groups
    RANK_REPORT_WRITER,  // the request to write the final reports
    RANK_SIGNAL_TARGETS, // the threads that accept a signal which all others block
    RANK_SIGNALFD_USERS, // the threads that have waited on a signalfd
    RANK_SIGNAL_ACTIONS, // the table of signal actions
    RANK_PATCH,          // the site table and the patched code
    RANK_SHARED_RANGES,  // the set of shared mappings
    RANK_CODE_RANGES,    // the set of executable mappings
    RANK_STACK_POOL,     // the pool of thread stacks

    // runtime/
    RANK_POLL_SOURCE,  // one descriptor's waiters
    RANK_WAITQ_BUCKET, // one wait queue bucket; two may be held, in order of address
    RANK_GROUPS,       // the list of scheduling groups, and their P counts
    RANK_LOCKED_M,     // the bindings between Gs and locked Ms
    RANK_M_TABLE,      // starting and ending Ms
    RANK_SPARE_LIST,   // one group's list of spare Ms
    RANK_M_AFFINITY,   // one M's temporary CPU affinity
    RANK_TIMER_HEAP,   // one P's timers
    RANK_INBOX,        // one P's inbox
    RANK_GLOBAL_QUEUE, // a group's global queue or preempted queue
    RANK_SYSMON_ALARM, // the time of sysmon's next scan
    RANK_G_TABLE,      // the slabs of free Gs
    RANK_POOL_SHARD,   // one CPU's free objects in an allocator pool
    RANK_POOL,         // the free objects that all CPUs share in an allocator pool
    RANK_COUNT,
};

#include "syscall_shims/io/io_uring.h"

#include <linux/io_uring.h>

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/create.h"
#include "syscall_shims/fd/fd_table.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/futex/kernel_mode.h"
#include "syscall_shims/memory/io_uring_queues.h"
#include "syscall_shims/signals/mask.h"
#include "syscall_shims/signals/pending.h"
#include "syscall_shims/signals/sigio.h"

// Newer than the oldest headers that goro builds with.
enum {
    URING_SINGLE_ISSUER = 1 << 12,
    URING_REGISTER_RING_FDS = 20,
    URING_ENTER_REGISTERED_RING = 1 << 4,
    URING_ENTER_ABS_TIMER = 1 << 5,
    URING_ENTER_EXT_ARG_REG = 1 << 6
};

// For a ring whose entries goro cannot read before the kernel does.
static void handle_opaque_ring(struct thread *t) {
    fd_table_enable_verification();
    kernel_mode_enter(t, KERNEL_MODE_IO_URING_OPAQUE);
}

static void check_submission(struct thread *t) {
    const long *arg = get_syscall_args(t);
    unsigned kind_mask = (kernel_mode.are_waiters_moved ? 0 : URING_USES_FUTEX) |
                         (load_relaxed(&fd_table_needs_verification) ? 0 : URING_MAY_CHANGE_FDS);
    fd_table_share_permanently(); // the ring may predate activation
    if (!(uint32_t)arg[1] || !kind_mask)
        return;
    if (!io_uring_queues_can_read((int)arg[0], arg[3] & URING_ENTER_REGISTERED_RING)) {
        handle_opaque_ring(t);
        return;
    }
    unsigned kinds = io_uring_queues_find_operations((int)arg[0], kind_mask);
    if (kinds & URING_MAY_CHANGE_FDS)
        fd_table_enable_verification();
    if (kinds & URING_USES_FUTEX)
        kernel_mode_enter(t, KERNEL_MODE_IO_URING_FUTEX);
}

static long create_ring(struct thread *t) {
    fd_table_share_permanently();
    uint32_t flags = 0;
    user_load32(&((const struct io_uring_params *)get_syscall_args(t)[1])->flags, &flags);
    if (!(flags & URING_SINGLE_ISSUER))
        return shim_create_fd(t);
    long result = migrate_to_locked_m(t);
    if (result)
        return result;
    result = shim_create_fd(t);
    migrate_finish(t, result >= 0 ? LOCK_IO_URING : 0);
    return result;
}

long shim_io_uring_setup(struct thread *t) {
    long result = create_ring(t);
    struct io_uring_params params;
    if (result < 0 || !user_read(&params, get_syscall_args(t)[1]))
        return result;
    io_uring_queues_record_setup((int)result, &params);
    if (params.flags & IORING_SETUP_SQPOLL) // a kernel thread consumes entries without any syscall
        handle_opaque_ring(t);
    return result;
}

// A single-issuer or registered ring that the main thread created before activation belongs to the first M.
static long retry_on_first_m(struct thread *t, long result) {
    bool is_wrong_thread =
        result == -EEXIST || (result == -EINVAL && get_syscall_number(t) == __NR_io_uring_enter);
    if (!is_wrong_thread || t != threads.main || thread_get_m(t) == m_get_first())
        return result;
    return g_lock_to_m(thread_get_m(t), &t->g, LOCK_IO_URING) ? SHIM_RESTART : result;
}

// If the call has submitted entries, or the ring has any completion, the kernel reports an interrupted wait
// as a success. `extended` is the structure that `args` refers to, if any.
static long submit_and_wait(struct thread *t, struct syscall_args args,
                            struct io_uring_getevents_arg *extended) {
    struct timespec remaining;
    int64_t timeout;
    if (extended->ts && !(args.values[3] & URING_ENTER_ABS_TIMER) &&
        !user_read_timespec((long)extended->ts, &timeout)) {
        deadline_start_timeout(t, timeout);
        extended->ts = (uintptr_t)&remaining;
    }
    for (long submitted_count = 0, result;;) {
        remaining = time_to_spec(deadline_get_remaining(t));
        if (!forward_syscall_once(t, CALL_BLOCKS | (submitted_count ? CALL_IN_PROGRESS : 0),
                                  __NR_io_uring_enter, args.values, &result))
            continue;
        if (result != (uint32_t)args.values[1] || !forward_was_interrupted_internally(t)) {
            sync_pending_signals(t);
            sync_io_signals(t);
            return submitted_count ? submitted_count : result;
        }
        submitted_count += result;
        args.values[1] = 0;
    }
}

// The kernel cancels a task's requests when it exits, so the submitting M becomes permanent.
static long enter_ring(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    struct m *m = thread_get_m(t);
    if (!m_is_permanent(m))
        m_make_permanent(m);
    bool gets_events = args.values[3] & IORING_ENTER_GETEVENTS;
    bool is_extended = args.values[3] & IORING_ENTER_EXT_ARG;
    struct io_uring_getevents_arg extended = {(uint64_t)args.values[4], (uint32_t)args.values[5]};
    if (!gets_events || !(uint32_t)args.values[2] || args.values[3] & URING_ENTER_EXT_ARG_REG ||
        (is_extended && !user_read(&extended, args.values[4])))
        return retry_on_first_m(t, forward_may_block(t));

    long mask = (long)extended.sigmask;
    extended.sigmask = 0;
    args.values[4] = is_extended && args.values[4] ? (long)&extended : 0;
    long result = signal_set_temporary_mask_from_user(t, mask, extended.sigmask_sz);
    if (!result)
        result = submit_and_wait(t, args, &extended);
    if (result == SHIM_RESTART && mask &&
        signal_interrupts_syscall(t)) { // the kernel submits before it tests for signals
        args.values[2] = 0;
        result = sys_call_array(__NR_io_uring_enter, args.values);
        result = result ? result : -EINTR;
    }
    signal_restore_mask(t);
    return retry_on_first_m(t, result);
}

// A write that fails during submission raises SIGPIPE on the M, and reports EPIPE only in its completion.
long shim_io_uring_enter(struct thread *t) {
    check_submission(t);
    long result = enter_ring(t);
    if (!action_is_ignored(SIGPIPE))
        signal_collect_raised(t, -EPIPE);
    return result;
}

long shim_io_pgetevents(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    long mask[2] = {0}; // its address and size
    if (args.values[5] && !user_read(&mask, args.values[5]))
        return -EFAULT;
    args.values[5] = 0;
    long result = signal_set_temporary_mask_from_user(t, mask[0], mask[1]);
    if (!result)
        result = forward_syscall(t, CALL_MAY_BLOCK, __NR_io_pgetevents, args.values);
    if (result == SHIM_RESTART && mask[0] && signal_interrupts_syscall(t))
        result = -EINTR;
    signal_restore_mask(t);
    return result;
}

long shim_io_uring_register(struct thread *t) {
    uint32_t command = (uint32_t)get_syscall_args(t)[1];
    if (command == URING_REGISTER_RING_FDS || command == IORING_REGISTER_ENABLE_RINGS)
        return forward_on_locked_m(t, LOCK_IO_URING, get_syscall_args(t));
    return retry_on_first_m(t, forward_may_block(t));
}

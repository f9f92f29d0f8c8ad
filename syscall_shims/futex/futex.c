#include "syscall_shims/futex/futex.h"

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/futex/direct_wait.h"
#include "syscall_shims/futex/futex_pi.h"
#include "syscall_shims/futex/vfork_futex.h"
#include "syscall_shims/futex/waiter_scan.h"
#include "syscall_shims/signals/pending.h"

// The futex value of a locked mutex that has waiters, in glibc and most other implementations.
enum { CONTENDED_LOCK = 2 };

// For how many waits a thread counts as starving, after a wake-up at which its lock was taken again.
enum { STARVING_WAIT_COUNT = 15 };

static long resume_wait(struct thread *t);
static long resume_lock_wait(struct thread *t);

// The thread may have timed out and be running, but a wrong result affects only who runs first.
static bool is_starving(const struct thread *t) {
    return unlikely(t->starving_wait_count) && t->resume == resume_lock_wait;
}

static int wake_one(struct m *self, uintptr_t key, uint32_t bits) {
    if (waitq_is_empty(key))
        return 0;
    struct bucket *bucket = waitq_lock(key);
    struct g *g = waitq_release_one(bucket, key, bits);
    waitq_unlock(bucket);
    if (g && is_starving(thread_from_g(g)))
        sched_hand_off_lock(self, g);
    else if (g)
        sched_unpark_and_wake(self, g);
    return g != NULL;
}

static NOINLINE HOT_PATH int wake_many(struct m *self, uintptr_t key, int max_count, uint32_t bits) {
    if (waitq_is_empty(key))
        return 0;
    struct g_list ready = {0};
    struct bucket *bucket = waitq_lock(key);
    int woken_count = waitq_wake(bucket, key, max_count, bits, &ready);
    waitq_unlock(bucket);
    sched_wake_list(self, &ready);
    return woken_count;
}

static bool is_valid_address(struct futex futex) {
    uint32_t unused;
    // The kernel reads the page only to compute the key of a futex that is not private.
    return futex.is_private ? (intptr_t)futex.word >= 0 : user_load32(futex.word, &unused);
}

static NOINLINE long wake_in_kernel(struct futex futex, int max_count, uint32_t bits) {
    return SYS(futex, futex.word, FUTEX_WAKE_BITSET | (futex.is_private ? FUTEX_PRIVATE_FLAG : 0), max_count,
               NULL, NULL, bits);
}

long futex_wake(struct m *self, struct futex futex, int max_count, uint32_t bits) {
    if (unlikely(futex_is_misaligned(futex) || !bits))
        return -EINVAL;
    if (unlikely(futex_uses_kernel_queue(futex)))
        return wake_in_kernel(futex, max_count, bits);
    int woken_count = max_count <= 1 ? wake_one(self, futex_get_key(futex), bits)
                                     : wake_many(self, futex_get_key(futex), max_count, bits);
    if (unlikely(kernel_mode.kernel_user_count) && woken_count < MAX(max_count, 1)) {
        long result = wake_in_kernel(futex, max_count - woken_count, bits);
        return woken_count ? woken_count + MAX(result, 0) : result;
    }
    return woken_count || is_valid_address(futex) ? woken_count : -EFAULT;
}

static long enqueue_locked(struct bucket *bucket, struct thread *t, struct waiter *waiter, struct futex futex,
                           uint32_t expected, uint32_t bits) {
    uint32_t value;
    long error = -EFAULT;
    if (likely(user_load32(futex.word, &value)))
        error = value == expected ? 0 : -EAGAIN;
    if (!error) {
        waiter->g = &t->g;
        waiter->bits = bits;
        waitq_add(bucket, waiter, futex_get_key(futex));
    }
    return error;
}

long futex_enqueue(struct thread *t, struct waiter *waiter, struct futex futex, uint32_t expected,
                   uint32_t bits) {
    struct bucket *bucket = waitq_lock(futex_get_key(futex));
    long error = enqueue_locked(bucket, t, waiter, futex, expected, bits);
    waitq_unlock(bucket);
    return error;
}

// A relative timeout becomes the thread's deadline, so that it does not start again if the call is retried.
static long forward_wait(struct thread *t) {
    struct syscall_args args = copy_syscall_args(t);
    const struct timespec deadline = time_to_spec(t->deadline);
    if (get_syscall_number(t) == __NR_futex && ((int)args.values[1] & FUTEX_CMD_MASK) == FUTEX_WAIT &&
        args.values[3]) {
        args.values[1] |= FUTEX_WAIT_BITSET;
        args.values[3] = (long)&deadline;
        args.values[5] = FUTEX_BITSET_MATCH_ANY;
    }
    return forward_syscall(t, CALL_BLOCKS, get_syscall_number(t), args.values);
}

static COLD long move_wait_to_kernel(struct thread *t) {
    if (!waitq_cancel(&t->wait.futex) || futex_is_wait_stale(t))
        return 0;
    long result = forward_wait(t);
    return result == -EAGAIN ? 0 : result;
}

// Whether a waiter that has just been queued must not park.
static bool must_leave_queue(const struct thread *t) {
    return kernel_mode_is_active() || (is_cancellation_in_use() && is_direct_wait(t));
}

static NOINLINE long handle_early_wakeup(struct thread *t) {
    long result;
    if (deadline_has_passed(t))
        result = -ETIMEDOUT;
    else if (signal_interrupts_syscall(t))
        result =
            t->deadline == NO_DEADLINE || get_syscall_number(t) != __NR_futex ? SHIM_RESTARTABLE : -EINTR;
    else if (kernel_mode_is_active() && !is_direct_wait(t))
        return move_wait_to_kernel(t);
    else if (must_leave_queue(t) || (vfork_futex_may_have_lost_wakeup() && futex_is_wait_stale(t)))
        result = 0;
    else
        return thread_park(t, resume_wait);
    if (!waitq_cancel(&t->wait.futex))
        return 0;
    if (result == -ETIMEDOUT)
        sync_pending_signals(t);
    return result;
}

static long resume_wait(struct thread *t) {
    return unlikely(load_acquire(&t->wait.futex.queued)) ? handle_early_wakeup(t) : 0;
}

static long resume_lock_wait(struct thread *t) {
    uint32_t value;
    if (user_load32((const uint32_t *)get_syscall_args(t)[0], &value) && value) {
        if (t->starving_wait_count == STARVING_WAIT_COUNT)
            sched_note_lost_lock(thread_get_m(t));
        t->starving_wait_count = STARVING_WAIT_COUNT;
    } else if (t->starving_wait_count) {
        t->starving_wait_count--;
    }
    return resume_wait(t);
}

static syscall_handler *choose_continuation(uint32_t expected) {
    return expected == CONTENDED_LOCK ? resume_lock_wait : resume_wait;
}

static NOINLINE long wait_in_kernel(struct thread *t, const uint32_t *word, uint32_t expected) {
    uint32_t value;
    if (user_load32(word, &value) && value != expected) {
        sync_pending_signals(t);
        return -EAGAIN;
    }
    return kernel_mode_is_active() && !kernel_mode_lock_thread(t) ? SHIM_RESTART : forward_wait(t);
}

// Requires that g_switch_out has taken the thread off `m`.
static long enqueue_and_park_atomically(struct thread *t, struct m *m, struct futex futex, uint32_t expected,
                                        uint32_t bits) {
    struct bucket *bucket = waitq_lock(futex_get_key(futex));
    long error = must_leave_queue(t) ? (is_direct_wait(t) ? -EAGAIN : SHIM_RESTART)
                                     : enqueue_locked(bucket, t, &t->wait.futex, futex, expected, bits);
    if (likely(!error))
        g_park_under_lock(&t->g, m);
    waitq_unlock(bucket);
    if (unlikely(error)) {
        g_switch_in(&t->g, m);
        return error;
    }
    return SHIM_SWITCHED;
}

static NOINLINE HOT_PATH long enqueue_then_park(struct thread *t, struct futex futex, uint32_t expected,
                                                uint32_t bits) {
    long error = futex_enqueue(t, &t->wait.futex, futex, expected, bits);
    if (error)
        return error;
    return signal_may_be_pending(t) || must_leave_queue(t) ? handle_early_wakeup(t)
                                                           : thread_park(t, choose_continuation(expected));
}

bool futex_try_switch_out(struct thread *t) {
    return likely(t->deadline == NO_DEADLINE && m_has_p(thread_get_m(t)) && !signal_may_be_pending(t) &&
                  g_switch_out(&t->g));
}

long futex_wait(struct thread *t, struct futex futex, uint32_t expected, uint32_t bits) {
    struct m *m = thread_get_m(t);
    uint32_t value;
    if (unlikely(futex_is_misaligned(futex) || !bits))
        return -EINVAL;
    if (unlikely(futex_uses_kernel_queue(futex)))
        return is_direct_wait(t) ? -EAGAIN : wait_in_kernel(t, futex.word, expected);
    if (expected == CONTENDED_LOCK)
        sched_note_lock_contention(m, futex.word);
    if (unlikely(!user_load32(futex.word, &value)))
        return -EFAULT;
    if (value != expected)
        return -EAGAIN;
    t->resume = choose_continuation(expected);
    if (futex_try_switch_out(t))
        return enqueue_and_park_atomically(t, m, futex, expected, bits);
    return enqueue_then_park(t, futex, expected, bits);
}

static long check_value(const uint32_t *word, const uint32_t *expected) {
    uint32_t value;
    if (!expected)
        return 0;
    if (!user_load32(word, &value))
        return -EFAULT;
    return value == *expected ? 0 : -EAGAIN;
}

static int move_waiters(struct bucket *const buckets[2], const uintptr_t keys[2], int max_count) {
    struct waiter *first = waitq_get_first(buckets[0], keys[0]);
    int moved_count = 0;
    for (struct waiter *waiter = first; waiter && moved_count < max_count;) {
        waitq_move(buckets[0], waiter, buckets[1], keys[1]);
        moved_count++;
        waiter = waitq_get_first(buckets[0], keys[0]);
        if (waiter == first) // the source and target keys are equal
            break;
    }
    return moved_count;
}

// A waiter cannot move between goro's queues and the kernel's, so it gets a spurious wake-up.
static long requeue_by_waking(struct thread *t, struct futex from, long max_count, const uint32_t *expected) {
    long error = check_value(from.word, expected);
    if (error || !max_count)
        return error;
    return futex_wake(thread_get_m(t), from, (int)MIN(max_count, INT32_MAX), FUTEX_BITSET_MATCH_ANY);
}

long futex_requeue(struct thread *t, struct futex from, struct futex to, int wake_count, int requeue_count,
                   const uint32_t *expected) {
    if (wake_count < 0 || requeue_count < 0 || futex_is_misaligned(from) || futex_is_misaligned(to))
        return -EINVAL;
    if (futex_uses_kernel_queue(from) && futex_uses_kernel_queue(to))
        return forward_nonblocking(t);
    if (!is_valid_address(from) || !is_valid_address(to))
        return -EFAULT;
    long max_count = (long)wake_count + requeue_count;
    if (futex_is_in_shared_memory(from) || futex_is_in_shared_memory(to))
        return requeue_by_waking(t, from, max_count, expected);
    const uintptr_t keys[2] = {futex_get_key(from), futex_get_key(to)};
    struct bucket *buckets[2];
    struct g_list ready = {0};
    waitq_lock_two(keys, buckets);
    long result = check_value(from.word, expected);
    if (!result) {
        result = wake_count ? waitq_wake(buckets[0], keys[0], wake_count, FUTEX_BITSET_MATCH_ANY, &ready) : 0;
        result += move_waiters(buckets, keys, requeue_count);
    }
    waitq_unlock_two(buckets);
    sched_wake_list(thread_get_m(t), &ready);
    if (unlikely(kernel_mode.kernel_user_count) && result >= 0 && result < max_count) {
        long woken_count =
            wake_in_kernel(from, (int)MIN(max_count - result, INT32_MAX), FUTEX_BITSET_MATCH_ANY);
        result += MAX(woken_count, 0);
    }
    return result;
}

static int32_t sign_extend_12_bits(uint32_t field) {
    return (int32_t)(field << 20) >> 20;
}

static long apply_operation(uint32_t *word, uint32_t encoded, uint32_t *old) {
    uint32_t operand = (uint32_t)sign_extend_12_bits(encoded >> 12);
    uint32_t operation = encoded >> 28 & 7;
    if (encoded >> 28 & FUTEX_OP_OPARG_SHIFT)
        operand = 1U << (operand & 31);
    if (operation > FUTEX_OP_XOR)
        return -ENOSYS;
    for (uint32_t observed = 0;;) {
        *old = observed;
        const uint32_t results[] = {[FUTEX_OP_SET] = operand,
                                    [FUTEX_OP_ADD] = observed + operand,
                                    [FUTEX_OP_OR] = observed | operand,
                                    [FUTEX_OP_ANDN] = observed & ~operand,
                                    [FUTEX_OP_XOR] = observed ^ operand};
        if (!user_compare_swap32(word, &observed, results[operation]))
            return -EFAULT;
        if (observed == *old)
            return 0;
    }
}

static COLD long run_wake_op(struct thread *t, struct futex first, struct futex second) {
    const long *arg = get_syscall_args(t);
    if (futex_is_misaligned(first) || futex_is_misaligned(second))
        return -EINVAL;
    if (futex_uses_kernel_queue(first) && futex_uses_kernel_queue(second))
        return forward_nonblocking(t);
    if (!is_valid_address(first))
        return -EFAULT;
    uint32_t encoded = (uint32_t)arg[5];
    uint32_t old;
    long error = apply_operation(second.word, encoded, &old);
    if (error)
        return error;
    int32_t a = (int32_t)old;
    int32_t b = sign_extend_12_bits(encoded);
    const bool outcomes[] = {
        [FUTEX_OP_CMP_EQ] = a == b, [FUTEX_OP_CMP_NE] = a != b,  [FUTEX_OP_CMP_LT] = (a < b),
        [FUTEX_OP_CMP_LE] = a <= b, [FUTEX_OP_CMP_GT] = (a > b), [FUTEX_OP_CMP_GE] = a >= b};
    uint32_t comparison = encoded >> 24 & 15;
    if (comparison >= ARRAY_SIZE(outcomes))
        return -ENOSYS;
    long woken_count = futex_wake(thread_get_m(t), first, (int)arg[2], FUTEX_BITSET_MATCH_ANY);
    if (woken_count >= 0 && outcomes[comparison])
        woken_count += futex_wake(thread_get_m(t), second, (int)arg[3], FUTEX_BITSET_MATCH_ANY);
    return woken_count;
}

static NOINLINE long read_deadline(struct thread *t, int operation) {
    int command = operation & FUTEX_CMD_MASK;
    int64_t time;
    if (unlikely(t->deadline != NO_DEADLINE)) // the call is being repeated after a migration
        return 0;
    long error = user_read_timespec(get_syscall_args(t)[3], &time);
    if (error)
        return error;
    bool is_realtime = operation & FUTEX_CLOCK_REALTIME || command == FUTEX_LOCK_PI;
    if (command == FUTEX_WAIT)
        time = time_add(clock_now(), time);
    // The deadline stays below NO_DEADLINE, because SA_RESTART does not restart a wait that has a timeout.
    deadline_set(t, is_realtime ? CLOCK_REALTIME : CLOCK_MONOTONIC, MIN(time, NO_DEADLINE - 1));
    return 0;
}

static NOINLINE long run_uncommon_command(struct thread *t, struct futex futex, int command) {
    const long *arg = get_syscall_args(t);
    const struct futex second = {(uint32_t *)arg[4], futex.is_private};
    const uint32_t expected = (uint32_t)arg[5];
    switch (command) {
    case FUTEX_REQUEUE:
        return futex_requeue(t, futex, second, (int)arg[2], (int)arg[3], NULL);
    case FUTEX_CMP_REQUEUE:
        return futex_requeue(t, futex, second, (int)arg[2], (int)arg[3], &expected);
    case FUTEX_WAKE_OP:
        return run_wake_op(t, futex, second);
    default:
        return futex_pi_run_command(t, command, futex, second);
    }
}

static NOINLINE HOT_PATH long run_command(struct thread *t) {
    enum {
        CLOCK_SELECTING_COMMANDS = 1 << FUTEX_WAIT_BITSET | 1 << FUTEX_WAIT_REQUEUE_PI | 1 << FUTEX_LOCK_PI2,
        TIMED_COMMANDS = CLOCK_SELECTING_COMMANDS | 1 << FUTEX_WAIT | 1 << FUTEX_LOCK_PI,
    };
    const long *arg = get_syscall_args(t);
    int operation = (int)arg[1];
    int command = operation & FUTEX_CMD_MASK;
    const struct futex futex = {(uint32_t *)arg[0], operation & FUTEX_PRIVATE_FLAG};
    if (unlikely((unsigned)command > FUTEX_LOCK_PI2))
        return -ENOSYS;
    if (TIMED_COMMANDS >> command & 1 && arg[3]) {
        long error = read_deadline(t, operation);
        if (error)
            return error;
    }
    if (unlikely(operation & FUTEX_CLOCK_REALTIME && !(CLOCK_SELECTING_COMMANDS >> command & 1)))
        return -ENOSYS;
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
        return futex_wake(thread_get_m(t), futex, (int)arg[2],
                          command == FUTEX_WAKE ? FUTEX_BITSET_MATCH_ANY : (uint32_t)arg[5]);
    if (command == FUTEX_WAIT_BITSET && is_direct_wait(t))
        return condvar_wait_begin(t);
    if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
        return futex_wait(t, futex, (uint32_t)arg[2],
                          command == FUTEX_WAIT ? FUTEX_BITSET_MATCH_ANY : (uint32_t)arg[5]);
    return run_uncommon_command(t, futex, command);
}

// Most calls are one of these, for which the compiler specializes the code above.

static NOINLINE HOT_PATH long wake_one_private(struct thread *t) {
    return futex_wake(thread_get_m(t), (struct futex){(uint32_t *)get_syscall_args(t)[0], true}, 1,
                      FUTEX_BITSET_MATCH_ANY);
}

static NOINLINE HOT_PATH long wait_private(struct thread *t) {
    const long *arg = get_syscall_args(t);
    return futex_wait(t, (struct futex){(uint32_t *)arg[0], true}, (uint32_t)arg[2], FUTEX_BITSET_MATCH_ANY);
}

long shim_futex(struct thread *t) {
    const long *arg = get_syscall_args(t);
    int operation = (int)arg[1];
    if (operation == FUTEX_WAKE_PRIVATE && (int)arg[2] == 1)
        return wake_one_private(t);
    if (operation == FUTEX_WAIT_PRIVATE && !arg[3])
        return wait_private(t);
    if ((operation & ~FUTEX_CLOCK_REALTIME) == FUTEX_WAIT_BITSET_PRIVATE && !arg[3] &&
        (uint32_t)arg[5] == FUTEX_BITSET_MATCH_ANY)
        return is_direct_wait(t) ? condvar_wait_begin(t) : wait_private(t);
    return run_command(t);
}

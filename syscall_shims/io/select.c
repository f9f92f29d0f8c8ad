#include "syscall_shims/io/select.h"

#include <fcntl.h>
#include <string.h>

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/io/pollset.h"
#include "syscall_shims/signals/mask.h"
#include "syscall_shims/signals/pending.h"

enum { READ_SET, WRITE_SET, EXCEPT_SET, SET_COUNT };
enum { WORD_BITS = 64, MAX_SET_WORDS = 16384 / WORD_BITS };

// Copies of the program's sets, which a check that finds no descriptor ready must leave unchanged.
struct select_sets {
    size_t word_count;
    uint64_t bits[SET_COUNT][MAX_SET_WORDS];
};

static bool read_sets(struct thread *t, struct select_sets *sets) {
    const long *arg = get_syscall_args(t);
    sets->word_count = ((unsigned)arg[0] + (WORD_BITS - 1UL)) / WORD_BITS;
    if (sets->word_count > MAX_SET_WORDS)
        return false;
    for (int i = 0; i < SET_COUNT; i++) {
        if (!arg[i + 1])
            memset(sets->bits[i], 0, sets->word_count * sizeof(uint64_t));
        else if (!user_copy(sets->bits[i], (const void *)arg[i + 1], sets->word_count * sizeof(uint64_t)))
            return false;
    }
    return true;
}

// Returns the lowest descriptor from `fd` to `nfds` - 1 that is in any set, or -1.
static int get_next_fd(const struct select_sets *sets, int fd, int nfds) {
    for (; fd < nfds; fd = (fd | (WORD_BITS - 1)) + 1) {
        int word = fd / WORD_BITS;
        uint64_t bits =
            (sets->bits[READ_SET][word] | sets->bits[WRITE_SET][word] | sets->bits[EXCEPT_SET][word]) >>
            fd % WORD_BITS;
        if (bits)
            return fd + __builtin_ctzl(bits) < nfds ? fd + __builtin_ctzl(bits) : -1;
    }
    return -1;
}

static bool is_in_set(const struct select_sets *sets, int set, int fd) {
    return sets->bits[set][fd / WORD_BITS] >> fd % WORD_BITS & 1;
}

static bool has_internal_fd(struct thread *t) {
    const long *arg = get_syscall_args(t);
    if ((int)arg[0] <= internal_fd_lower_bound || thread_has_unshared_fds(t))
        return false;
    for (int fd = -1; (fd = internal_fd_get_next((unsigned)fd + 1)) >= 0 && fd < (int)arg[0];) {
        uint64_t word;
        for (int i = 0; i < SET_COUNT; i++)
            if (arg[i + 1] && user_load64((const uint64_t *)arg[i + 1] + fd / WORD_BITS, &word) &&
                word >> fd % WORD_BITS & 1)
                return true;
    }
    return false;
}

// The kernel limits nfds to the size of the descriptor table, so the program's sets may be shorter than nfds
// implies. Only the words that the kernel changed in `results` are stored, and word 0 to detect EFAULT.
static bool write_changed_words(struct thread *t, const struct select_sets *inputs,
                                const struct select_sets *results) {
    for (int i = 0; i < SET_COUNT; i++) {
        uint64_t *set = (uint64_t *)get_syscall_args(t)[i + 1];
        for (size_t word = 0; set && word < inputs->word_count; word++)
            if ((!word || results->bits[i][word] != inputs->bits[i][word]) &&
                !user_store64(&set[word], results->bits[i][word]))
                return false;
    }
    return true;
}

// Makes the syscall on a copy of `inputs` from which the descriptors in the mask `excluded`, if any, are
// removed.
static long select_now(struct thread *t, const struct select_sets *inputs, const uint64_t *excluded,
                       struct select_sets *results) {
    for (int i = 0; i < SET_COUNT; i++)
        for (size_t word = 0; word < inputs->word_count; word++)
            results->bits[i][word] = inputs->bits[i][word] & ~(excluded ? excluded[word] : 0);
    struct timespec timeout = {0};
    return pollset_forward(t, 0, __NR_pselect6,
                           (const long[6]){get_syscall_args(t)[0], (long)results->bits[READ_SET],
                                           (long)results->bits[WRITE_SET], (long)results->bits[EXCEPT_SET],
                                           (long)&timeout});
}

// The kernel checks for EBADF only on entry. It reports a descriptor that is closed later as ready in its
// sets.
static COLD long select_with_closed_fds(struct thread *t, const struct select_sets *inputs,
                                        struct select_sets *results) {
    uint64_t closed[MAX_SET_WORDS] = {0};
    for (int fd = -1; (fd = get_next_fd(inputs, fd + 1, (int)get_syscall_args(t)[0])) >= 0;)
        if (SYS(fcntl, fd, F_GETFD) == -EBADF)
            closed[fd / WORD_BITS] |= 1UL << fd % WORD_BITS;
    long result = select_now(t, inputs, closed, results);
    for (int i = 0; i < SET_COUNT && result >= 0; i++) {
        for (size_t word = 0; word < inputs->word_count; word++) {
            results->bits[i][word] |= inputs->bits[i][word] & closed[word];
            for (uint64_t bits = inputs->bits[i][word] & closed[word]; bits; bits &= bits - 1)
                result++;
        }
    }
    return result;
}

static long check_readiness(struct thread *t, int64_t timeout) {
    const long *arg = get_syscall_args(t);
    struct select_sets inputs;
    bool has_timed_out = deadline_has_passed(t);
    if (timeout || !read_sets(t, &inputs)) {
        // Sets that cannot be copied are checked only by the blocking syscall.
        if (!timeout && !has_timed_out)
            return 0;
        struct timespec spec;
        long result = pollset_forward(
            t, timeout, __NR_pselect6,
            (const long[6]){arg[0], arg[1], arg[2], arg[3], pollset_make_timeout_argument(timeout, &spec)});
        if (result != -EBADF || !pollset_has_waited(t) || !read_sets(t, &inputs))
            return result;
    }
    struct select_sets results;
    long result = select_now(t, &inputs, NULL, &results);
    if (unlikely(result == -EBADF) && pollset_has_waited(t))
        result = select_with_closed_fds(t, &inputs, &results);
    if (!result && has_timed_out && signal_interrupts_syscall(t)) // which leaves the sets unchanged
        return -EINTR;
    if (result > 0 || (!result && has_timed_out))
        return write_changed_words(t, &inputs, &results) ? result : -EFAULT;
    return !result && timeout ? SHIM_CONTINUE : result;
}

static int list_interests(struct thread *t, struct pollset_interest interests[POLLSET_MAX_FDS]) {
    struct select_sets sets;
    if (!read_sets(t, &sets))
        return -1;
    int count = 0;
    for (int fd = -1; (fd = get_next_fd(&sets, fd + 1, (int)get_syscall_args(t)[0])) >= 0;) {
        if (count == POLLSET_MAX_FDS)
            return -1;
        unsigned directions = is_in_set(&sets, WRITE_SET, fd) ? 1U << DIRECTION_WRITE : 0;
        if (is_in_set(&sets, READ_SET, fd) || is_in_set(&sets, EXCEPT_SET, fd))
            directions |= 1U << DIRECTION_READ;
        interests[count++] = (struct pollset_interest){fd, directions};
    }
    return count;
}

static long resume_select(struct thread *t);
static const struct pollset_ops select_ops = {
    .check_readiness = check_readiness, .list_interests = list_interests, .resume = resume_select};

static long complete_select(struct thread *t, long result) {
    if (is_syscall_in_progress(result)) // another M may already be running the thread
        return result;
    return pollset_complete(t, result, get_syscall_args(t)[4],
                            get_syscall_number(t) == __NR_select ? MICROSECOND : 1);
}

static long resume_select(struct thread *t) {
    return complete_select(t, pollset_resume(t, &select_ops));
}

static long read_timeval(long address, int64_t *time) {
    struct timeval value;
    if (!user_read(&value, address))
        return -EFAULT;
    struct timespec spec = {.tv_nsec = value.tv_usec % 1000000 * MICROSECOND};
    if (__builtin_add_overflow(value.tv_sec, value.tv_usec / 1000000, &spec.tv_sec))
        return -EINVAL;
    return user_read_timespec((long)&spec, time);
}

long shim_select(struct thread *t) {
    const long *arg = get_syscall_args(t);
    bool is_pselect = get_syscall_number(t) == __NR_pselect6;
    int64_t timeout = NO_DEADLINE;
    struct {
        long address, size;
    } mask = {0};
    long error = 0;
    if (is_pselect && arg[5] && !user_read(&mask, arg[5]))
        return -EFAULT;
    if (arg[4])
        error = is_pselect ? user_read_timespec(arg[4], &timeout) : read_timeval(arg[4], &timeout);
    if (!error && has_internal_fd(t))
        error = -EBADF;
    if (!error)
        error = signal_set_temporary_mask_from_user(t, mask.address, mask.size);
    return error ? error : complete_select(t, pollset_begin(t, &select_ops, timeout));
}

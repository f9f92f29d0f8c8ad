#include "syscall_shims/io/poll.h"

#include <limits.h>
#include <poll.h>

#include "syscall_shims/core/deadline.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/io/pollset.h"
#include "syscall_shims/signals/mask.h"
#include "syscall_shims/signals/pending.h"

enum { WRITE_EVENTS = POLLOUT | POLLWRNORM | POLLWRBAND };

// Replaces each internal descriptor `fd` in the program's array with INT_MAX - fd, which the kernel reports
// as POLLNVAL, or reverses that if `restores` is set. Returns true if it changed any.
static bool mask_internal_fds(struct thread *t, bool restores) {
    struct pollfd *entries = (struct pollfd *)get_syscall_args(t)[0];
    uint32_t count = (uint32_t)get_syscall_args(t)[1];
    bool has_changed = false;
    uint32_t fd;
    for (uint32_t i = 0; i < count && user_load32((uint32_t *)&entries[i].fd, &fd); i++)
        if ((int)fd >= 0 && fd_is_internal(restores ? INT_MAX - (int)fd : (int)fd))
            has_changed |= user_store32((uint32_t *)&entries[i].fd, INT_MAX - fd);
    return has_changed;
}

static long check_readiness(struct thread *t, int64_t timeout) {
    const long *arg = get_syscall_args(t);
    struct timespec spec;
    bool is_masked = !thread_has_unshared_fds(t) && mask_internal_fds(t, false);
    long timeout_argument = timeout ? pollset_make_timeout_argument(timeout, &spec) : 0;
    long result = pollset_forward(t, timeout, timeout ? __NR_ppoll : __NR_poll,
                                  (const long[6]){arg[0], arg[1], timeout_argument});
    if (is_masked)
        mask_internal_fds(t, true);
    return !result && signal_may_be_pending(t) && deadline_has_passed(t) && signal_claim(t) ? -EINTR : result;
}

static int list_interests(struct thread *t, struct pollset_interest interests[POLLSET_MAX_FDS]) {
    struct pollfd entries[POLLSET_MAX_FDS];
    uint32_t entry_count = (uint32_t)get_syscall_args(t)[1];
    if (entry_count > POLLSET_MAX_FDS ||
        !user_copy(entries, (const void *)get_syscall_args(t)[0], entry_count * sizeof *entries))
        return -1;
    int count = 0;
    for (const struct pollfd *entry = entries; entry < entries + entry_count; entry++) {
        unsigned directions = entry->events & WRITE_EVENTS ? 1U << DIRECTION_WRITE : 0;
        if (!directions || entry->events & ~WRITE_EVENTS)
            directions |= 1U << DIRECTION_READ;
        if (entry->fd >= 0)
            interests[count++] = (struct pollset_interest){entry->fd, directions};
    }
    return count;
}

static long resume_poll(struct thread *t);
static const struct pollset_ops poll_ops = {
    .check_readiness = check_readiness, .list_interests = list_interests, .resume = resume_poll};

static long resume_poll(struct thread *t) {
    long timeout_address = get_syscall_args(t)[2];
    bool is_ppoll = get_syscall_number(t) == __NR_ppoll;
    long result = pollset_resume(t, &poll_ops);
    return is_ppoll ? pollset_complete(t, result, timeout_address, 1) : result;
}

long shim_poll(struct thread *t) {
    const long *arg = get_syscall_args(t);
    long timeout_argument = arg[2];
    if (get_syscall_number(t) == __NR_poll)
        return pollset_begin(t, &poll_ops, pollset_convert_timeout_ms(timeout_argument));
    int64_t timeout = NO_DEADLINE;
    long error = timeout_argument ? user_read_timespec(timeout_argument, &timeout) : 0;
    if (!error)
        error = signal_set_temporary_mask_from_user(t, arg[3], arg[4]);
    return error ? error : pollset_complete(t, pollset_begin(t, &poll_ops, timeout), timeout_argument, 1);
}

#include "syscall_shims/futex/vfork_futex.h"

#include "syscall_shims/futex/futex.h"
#include "syscall_shims/futex/kernel_mode.h"
#include "syscall_shims/futex/waiter_scan.h"

#define POLL_INTERVAL (5 * MILLISECOND)

// With many threads, the interval grows to this multiple of the duration of a scan.
enum { SCAN_COST_FACTOR = 16 };

static PER_PROCESS struct {
    _Atomic bool has_started_any;
    _Atomic bool is_polling;           // sysmon calls vfork_futex_poll without being asked
    _Atomic bool has_started_recently; // since the previous poll
    int64_t next_poll_time;
} children;

void vfork_futex_begin(void) {
    children.has_started_any = true;
    kernel_mode.kernel_user_count++;
    children.has_started_recently = true;
    if (!atomic_exchange(&children.is_polling, true))
        sysmon_report_signal();
}

void vfork_futex_end(struct m *self) {
    kernel_mode.kernel_user_count--;
    if (!kernel_mode_is_active())
        futex_unpark_waiters(self, STALE_WAITERS);
}

static bool is_any_child_running(void) {
    return kernel_mode.kernel_user_count && !kernel_mode_is_active();
}

// Polling continues for one interval after the last child, so that a series of vforks wakes sysmon once.
int64_t vfork_futex_poll(struct m *sysmon) {
    if (!children.is_polling)
        return NO_DEADLINE;
    int64_t now = clock_now();
    if (now < children.next_poll_time)
        return children.next_poll_time;
    children.is_polling = false;
    bool is_running = is_any_child_running();
    if (!atomic_exchange(&children.has_started_recently, false) && !is_running)
        return NO_DEADLINE;
    children.is_polling = true;
    if (is_running)
        futex_unpark_waiters(sysmon, STALE_WAITERS);
    int64_t scan_duration = clock_now() - now;
    children.next_poll_time = now + MAX(POLL_INTERVAL, SCAN_COST_FACTOR * scan_duration);
    return children.next_poll_time;
}

bool vfork_futex_may_have_lost_wakeup(void) {
    return children.has_started_any;
}

// The child is not an M, so it only dequeues the waiters. The next scan unparks them.
COLD int vfork_futex_wake_from_child(const long arg[6]) {
    int command = (int)arg[1] & FUTEX_CMD_MASK;
    if (!is_any_child_running() || (command != FUTEX_WAKE && command != FUTEX_WAKE_BITSET) ||
        SYS(getppid) != process_id)
        return 0;
    uintptr_t key = futex_get_key((struct futex){(uint32_t *)arg[0], arg[1] & FUTEX_PRIVATE_FLAG});
    uint32_t bits = command == FUTEX_WAKE ? FUTEX_BITSET_MATCH_ANY : (uint32_t)arg[5];
    int count = 0;
    struct bucket *bucket = waitq_lock(key);
    while (count < MAX((int)arg[2], 1) && waitq_release_one(bucket, key, bits))
        count++;
    waitq_unlock(bucket);
    return count;
}

#include "runtime/kthread/syscall_proxy.h"

#include <errno.h>
#include <linux/futex.h>

#include "runtime/kthread/m_sleep.h"

struct proxy_request {
    long number;
    const long *arg;
    long result;
};

static syscall_filter *filter_allows;
static PER_PROCESS struct m *_Atomic server;

void syscall_proxy_init(struct m *spawner) {
    server = spawner;
}

NOINLINE bool syscall_proxy_allows_direct_call(const struct m *m, long number, const long arg[6]) {
    return likely(!m->proxy.is_enabled) || filter_allows(m, number, arg);
}

// Whether the call has the same effect on any thread of the process, and never blocks.
static bool can_be_proxied(long number, const long arg[6]) {
    switch (number) {
    case __NR_futex:
        return (arg[1] & FUTEX_CMD_MASK) == FUTEX_WAKE || (arg[1] & FUTEX_CMD_MASK) == FUTEX_WAKE_BITSET;
    case __NR_tgkill:
    case __NR_kill:
        return arg[0] == process_id;
    case __NR_prlimit64:
        return !arg[2];
    case __NR_mmap:
    case __NR_munmap:
    case __NR_madvise:
    case __NR_membarrier:
    case __NR_clock_gettime:
    case __NR_epoll_ctl:
    case __NR_fstat:
    case __NR_getuid:
    case __NR_rt_sigpending:
    case __NR_rt_sigtimedwait:
        return true;
    default:
        return false;
    }
}

static void serve_request(struct m *spawner, void *argument) {
    (void)spawner;
    struct proxy_request *request = argument;
    const long *arg = request->arg;
    request->result = sys_call(request->number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

static long call_on_spawner(struct m *self, long number, const long arg[6]) {
    struct proxy_request request = {.number = number, .arg = arg};
    bool is_nested = self->proxy.is_in_request;
    if (is_nested && number == __NR_futex) // the wake-up of the spawner itself is forbidden
        return -EPERM;
    self->proxy.is_in_request = true;
    remote_call_run(server, REMOTE_CALL_IN_LOOP, serve_request, &request);
    self->proxy.is_in_request = is_nested;
    return request.result;
}

// Replaces every raw syscall of the library. The stack pointer identifies the calling M.
static long guard_syscall(long number, const long arg[6]) {
    struct m *m = m_table.all;
    while (m && !(m->proxy.is_enabled && m_is_on_own_stack(m, (uintptr_t)__builtin_frame_address(0))))
        m = m->next;
    if (!m || number == __NR_exit || filter_allows(m, number, arg))
        return sys_call_unguarded(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
    if (number == __NR_gettid)
        return m->tid;
    return can_be_proxied(number, arg) ? call_on_spawner(m, number, arg) : -EPERM;
}

void syscall_proxy_enable(struct m *self, syscall_filter *allows, bool allows_futex_wake) {
    filter_allows = allows;
    self->proxy.needs_polling = !allows_futex_wake;
    self->proxy.is_enabled = true;
    sys_guard = guard_syscall;
    m_wake(server);
}

void syscall_proxy_disable(struct m *self) {
    self->proxy.is_enabled = false;
}

int64_t syscall_proxy_get_poll_deadline(const struct m *spawner) {
    for (const struct m *m = sys_guard && spawner == server ? m_table.all : NULL; m; m = m->next)
        if (m->proxy.is_enabled && m->proxy.needs_polling && m->clear_tid)
            return clock_now() + MILLISECOND;
    return NO_DEADLINE;
}

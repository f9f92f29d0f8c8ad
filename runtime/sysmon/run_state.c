// The kernel's scheduling state of an M, for sysmon. runtime.h declares these functions.
#include <fcntl.h>

#include "runtime/kthread/ipi.h"
#include "runtime/runtime.h"

static bool read_is_blocked(const struct m *m) {
    char text[64];
    struct string_buffer path = string_buffer_wrap(text, sizeof text);
    string_buffer_append_format(&path, "/proc/self/task/%d/stat", m->tid);
    long fd = SYS(openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    long length = fd < 0 ? 0 : SYS(read, fd, text, sizeof text);
    if (fd >= 0)
        SYS(close, fd);
    // The line starts "tid (name) state", and only the name can contain a parenthesis.
    for (long i = length - 3; i > 0; i--)
        if (text[i] == ')')
            return text[i + 2] != 'R';
    return true;
}

// An M that waits for a CPU cannot block until it has run, which advances its CPU clock. The cached state
// expires all the same, because the kernel may account a short run entirely as a hypervisor's steal time.
bool m_is_blocked(struct m *m) {
    enum { CACHE_LIFETIME_MS = 16 };
    int64_t cpu_ns = clock_read_thread_cpu(m->tid);
    int64_t key = cpu_ns + load_relaxed(&clock_coarse_ms) / CACHE_LIFETIME_MS;
    if (key == m->detach.runnable_key || clock_read_thread_cpu(m->tid) != cpu_ns)
        return false;
    bool is_blocked = read_is_blocked(m);
    m->detach.runnable_key = is_blocked ? -1 : key;
    return is_blocked;
}

// An IPI would abort a page fault that userfaultfd serves, so a blocked M gets none.
void sysmon_interrupt_g(const struct g *g) {
    struct m *m = g->m;
    if (m && !m_is_in_syscall(m) && !m_is_blocked(m))
        ipi_send_unless_in_syscall(m);
}

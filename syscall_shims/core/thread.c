#include "syscall_shims/core/thread.h"

#include "syscall_shims/core/hooks.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

PER_PROCESS struct threads threads;
_Atomic bool threads_have_foreign_tls;

static uint64_t read_default_nproc_limit(void) {
    char digits[24] = {0};
    uint64_t max_count = 0;
    long fd = SYS(openat, AT_FDCWD, "/proc/sys/kernel/threads-max", O_RDONLY | O_CLOEXEC);
    SYS(read, fd, digits, sizeof digits - 1);
    SYS(close, fd);
    string_parse_number(digits, 10, &max_count);
    return max_count / 2;
}

void threads_update_limit(void) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_NPROC, NULL, &limit);
    // Init systems set a limit slightly below the kernel's default.
    bool is_lowered = limit.rlim_cur < threads.default_nproc_limit - threads.default_nproc_limit / 8;
    threads.max_count = is_lowered && SYS(getuid) ? (uint32_t)limit.rlim_cur : UINT32_MAX;
}

void threads_read_limit(void) {
    threads.default_nproc_limit = read_default_nproc_limit();
    threads_update_limit();
}

static struct thread_count_shard *get_count_shard(const struct m *m) {
    return &threads.counts.shards[(unsigned)m_get_tid(m) % THREAD_COUNT_SHARDS];
}

void threads_count_creation(const struct m *self) {
    get_count_shard(self)->created++;
}

// The counts are summed only once the main thread has exited. It clears `is_alive` before it counts its exit,
// so either a concurrent caller sees that, or the main thread sees that caller's exit.
bool threads_count_exit(const struct m *self) {
    get_count_shard(self)->exited++;
    return unlikely(!threads.main->is_alive) && !threads_get_live_count() &&
           !atomic_exchange(&threads.has_last_thread_exited, true);
}

// The kernel reveals the default only by restoring it.
static uint64_t read_default_timer_slack(void) {
    long current_ns = SYS(prctl, PR_GET_TIMERSLACK);
    SYS(prctl, PR_SET_TIMERSLACK, 0);
    long default_ns = SYS(prctl, PR_GET_TIMERSLACK);
    if (default_ns != current_ns)
        SYS(prctl, PR_SET_TIMERSLACK, current_ns);
    return (uint64_t)default_ns;
}

struct thread **thread_find_tls_slot(const struct thread *t) {
    struct thread **slot = thread_get_tls_slot(context_get_thread_pointer(&t->g.context));
    uint64_t value;
    return user_load64(slot, &value) && value == (uintptr_t)t ? slot : NULL;
}

COLD void threads_note_foreign_tls(void) {
    threads_have_foreign_tls = true;
    shims_hooks.disable_patches();
}

void thread_init_main(struct thread *t, int32_t slot_offset) {
    size_t unused;
    t->tid = process_id;
    t->is_alive = true;
    SYS(prctl, PR_GET_TID_ADDRESS, &t->clear_tid);
    SYS(get_robust_list, 0, &t->robust_list, &unused);
    SYS(prctl, PR_GET_NAME, threads.default_name);
    threads.main_timer_slack_ns = read_default_timer_slack();
    threads.slot_offset = slot_offset;
    threads_count_creation(thread_get_m(t));
    store_release(&threads.is_initialized, true);
}

struct thread *thread_alloc(struct m *m) {
    struct thread *t = thread_from_g(g_alloc(m));
    if (unlikely(!t))
        return NULL;
    if (unlikely(!tid_space_assign(&t->g))) {
        g_free(m, &t->g);
        return NULL;
    }
    t->resume = NULL;
    t->robust_list = NULL;
    t->is_creating_thread = t->uses_shared_mutexes = false;
    store_relaxed(&t->pending_signals, 0);
    return t;
}

void thread_free(struct m *m, struct thread *t) {
    if (t->extra)
        heap_free(t->extra, sizeof *t->extra);
    t->extra = NULL;
    g_free(m, &t->g);
}

struct thread_extra *thread_ensure_extra(struct thread *t) {
    struct thread_extra *extra = t->extra;
    if (extra)
        return extra;
    struct thread_extra *new_extra = heap_alloc_essential(sizeof *new_extra);
    if (!new_extra)
        return NULL;
    *new_extra = (struct thread_extra){0};
    if (compare_swap(&t->extra, &extra, new_extra))
        return new_extra;
    heap_free(new_extra, sizeof *new_extra);
    return extra;
}

struct thread *thread_find_by_tid(int tid) {
    struct thread *t = tid == process_id ? threads.main : thread_from_g(tid_space_find_g(tid));
    return t && t->is_alive && t->tid == tid ? t : NULL;
}

bool thread_exists(int tid) {
    return thread_find_by_tid(tid);
}

struct thread *thread_lock_by_tid(int tid) {
    struct thread *t = thread_find_by_tid(tid);
    if (!t)
        return NULL;
    lock_acquire(&t->lock, RANK_THREAD);
    if (t->is_alive && t->tid == tid)
        return t;
    lock_release(&t->lock);
    return NULL;
}

struct thread *thread_get_next(const struct thread *t) {
    for (uint32_t slot = t ? t->g.slot + 1 : 0;; slot++) {
        struct thread *next = thread_from_g(g_table_get_slot(slot));
        if (!next)
            return NULL;
        if (!g_table.slabs[slot / G_SLAB_SLOTS].resident)
            slot |= G_SLAB_SLOTS - 1;
        else if (next->is_alive)
            return next;
    }
}

int thread_get_kernel_tid(const struct thread *t) {
    return g_get_kernel_tid(&t->g);
}

int tid_from_kernel_tid(int kernel_tid) {
    for (const struct m *m = m_get_next(NULL); m && kernel_tid != process_id; m = m_get_next(m)) {
        struct g *locked_g = m_get_locked_g(m);
        if (m_get_tid(m) == kernel_tid && m_get_role(m) == M_LOCKED && locked_g)
            return thread_from_g(locked_g)->tid;
    }
    return kernel_tid;
}

const char *thread_get_name(const struct thread *t) {
    const struct thread_extra *extra = t->extra;
    return extra && extra->has_name ? extra->name : threads.default_name;
}

#include "syscall_shims/signals/queue.h"

#include <limits.h>
#include <string.h>
#include <sys/resource.h>

#include "syscall_shims/signals/actions.h"

enum {
    INFO_BYTES = 48, // the kernel keeps no more of a siginfo
    UNCHECKED_SIGNAL_COUNT = 4,
};

struct queued_signal {
    struct list_node node;
    union {
        int signal;
        char bytes[INFO_BYTES];
    };
};

static PER_PROCESS _Atomic uint64_t queued_count;

// The signals that may be pending for some thread. A sender sets the thread's bit and then this one, and
// signal_queue_discard_all_threads clears this one and then reads the threads' bits.
static PER_PROCESS _Atomic uint64_t queued_history;

// RLIMIT_SIGPENDING when it was last read, or 0.
static PER_PROCESS _Atomic uint64_t cached_limit;

static struct queued_signal *get_entry(struct list_node *node) {
    return container_of(node, struct queued_signal, node);
}

static siginfo_t *get_info(struct list_node *node) {
    return (siginfo_t *)get_entry(node)->bytes;
}

int signal_select_next(uint64_t set) {
    return get_lowest_signal(set & FAULT_SIGNALS ? set & FAULT_SIGNALS : set);
}

// Another process can change the limit, so the cached value is trusted only while the queues are short.
bool signal_queue_is_full(void) {
    if (queued_count < MIN(cached_limit, UNCHECKED_SIGNAL_COUNT))
        return false;
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
    cached_limit = limit.rlim_cur;
    return queued_count >= limit.rlim_cur;
}

void signal_queue_invalidate_limit(void) {
    cached_limit = 0;
}

siginfo_t signal_make_tkill_info(int signal) {
    siginfo_t info = {.si_signo = signal, .si_code = SI_TKILL};
    info.si_pid = process_id;
    info.si_uid = signal ? (uid_t)SYS(getuid) : 0;
    return info;
}

static struct list_node *find_timer_signal(const struct thread_extra *extra, int timer_id) {
    struct list_node *node = extra ? extra->queued_signals : NULL;
    while (node && (get_info(node)->si_code != SI_TIMER || get_info(node)->si_timerid != timer_id))
        node = list_next(extra->queued_signals, node);
    return node;
}

// A timer has at most one queued signal, whose si_overrun counts the further expirations.
static bool add_overruns(const struct thread_extra *extra, const siginfo_t *info, int *overruns) {
    struct list_node *node = find_timer_signal(extra, info->si_timerid);
    *overruns = info->si_overrun;
    if (node) {
        siginfo_t *queued = get_info(node);
        *overruns = queued->si_overrun = (int)MIN((long)queued->si_overrun + info->si_overrun + 1, INT_MAX);
    }
    return node;
}

long signal_queue_add(struct thread *t, const siginfo_t *info, int *overruns) {
    ASSERT_LOCK_HELD(&t->lock);
    uint64_t bit = SIGNAL_BIT(info->si_signo);
    bool is_realtime = info->si_signo >= FIRST_REALTIME_SIGNAL;
    bool is_pending = t->pending_signals & bit;
    if (overruns ? add_overruns(t->extra, info, overruns) : is_pending && !is_realtime)
        return 0;
    struct thread_extra *extra = thread_ensure_extra(t);
    struct queued_signal *queued = extra ? heap_alloc_essential(sizeof *queued) : NULL;
    if (queued) {
        memcpy(queued->bytes, info, INFO_BYTES);
        list_append(&extra->queued_signals, &queued->node);
        queued_count++;
    } else if (is_realtime && (is_pending || info->si_code != SI_TKILL)) {
        return -EAGAIN;
    }
    t->pending_signals |= bit;
    if (!(queued_history & bit))
        queued_history |= bit;
    return 0;
}

static void remove_entry(struct thread_extra *extra, struct list_node *node) {
    list_remove(&extra->queued_signals, node);
    heap_free(get_entry(node), sizeof(struct queued_signal));
    queued_count--;
}

static struct list_node *find_signal(const struct thread_extra *extra, struct list_node *from,
                                     uint64_t signals) {
    while (from && !(signals & SIGNAL_BIT(get_entry(from)->signal)))
        from = list_next(extra->queued_signals, from);
    return from;
}

// `node` may be NULL.
static void read_entry(struct list_node *node, int signal, siginfo_t *info) {
    *info = node ? (siginfo_t){0} : signal_make_tkill_info(signal);
    if (node)
        memcpy(info, get_info(node), INFO_BYTES);
}

// Removes one instance of the signal whose bit is `bit`. `node` may be NULL.
static void remove_instance(struct thread *t, struct list_node *node, uint64_t bit) {
    struct thread_extra *extra = t->extra;
    if (node)
        remove_entry(extra, node);
    if (!node || !find_signal(extra, extra->queued_signals, bit))
        t->pending_signals &= ~bit;
}

bool signal_queue_pop(struct thread *t, uint64_t allowed, siginfo_t *info) {
    if (!(t->pending_signals & allowed))
        return false;
    lock_acquire(&t->lock, RANK_THREAD);
    uint64_t candidates = t->pending_signals & allowed;
    if (candidates) {
        const struct thread_extra *extra = t->extra;
        int signal = signal_select_next(candidates);
        uint64_t bit = SIGNAL_BIT(signal);
        struct list_node *node = extra ? find_signal(extra, extra->queued_signals, bit) : NULL;
        read_entry(node, signal, info);
        remove_instance(t, node, bit);
    }
    lock_release(&t->lock);
    return candidates;
}

bool signal_queue_has_timer(const struct thread *t, int timer_id) {
    ASSERT_LOCK_HELD(&t->lock);
    return find_timer_signal(t->extra, timer_id);
}

void signal_queue_discard_timer(struct thread *t, int timer_id) {
    ASSERT_LOCK_HELD(&t->lock);
    struct list_node *node = find_timer_signal(t->extra, timer_id);
    if (node)
        remove_instance(t, node, SIGNAL_BIT(get_entry(node)->signal));
}

void signal_queue_visit(const struct thread *t, int signal,
                        bool (*visit)(const siginfo_t *info, void *argument), void *argument) {
    ASSERT_LOCK_HELD(&t->lock);
    const struct thread_extra *extra = t->extra;
    struct list_node *node = extra ? find_signal(extra, extra->queued_signals, SIGNAL_BIT(signal)) : NULL;
    siginfo_t info;
    do {
        read_entry(node, signal, &info);
    } while (visit(&info, argument) && node &&
             (node = find_signal(extra, list_next(extra->queued_signals, node), SIGNAL_BIT(signal))));
}

void signal_queue_discard(struct thread *t, uint64_t signals) {
    ASSERT_LOCK_HELD(&t->lock);
    struct thread_extra *extra = t->extra;
    t->pending_signals &= ~signals;
    for (struct list_node *node = extra ? find_signal(extra, extra->queued_signals, signals) : NULL; node;) {
        struct list_node *next = find_signal(extra, list_next(extra->queued_signals, node), signals);
        remove_entry(extra, node);
        node = next;
    }
}

void signal_queue_discard_all_threads(uint64_t signals) {
    if (!(queued_history & signals))
        return;
    queued_history &= ~signals;
    for (struct thread *t = NULL; (t = thread_get_next(t));) {
        if (!(t->pending_signals & signals))
            continue;
        lock_acquire(&t->lock, RANK_THREAD);
        signal_queue_discard(t, signals);
        lock_release(&t->lock);
    }
}

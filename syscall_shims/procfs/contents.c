#include "syscall_shims/procfs/contents.h"
#include "syscall_shims/core/run_state.h"

#include <fcntl.h>
#include <string.h>

#include "syscall_shims/core/handler.h"
#include "syscall_shims/procfs/timer_slack_file.h"
#include "syscall_shims/procfs/timers_file.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/signals/actions.h"
#include "syscall_shims/signals/route.h"
#include "syscall_shims/threads/attached_state.h"

enum {
    INITIAL_CAPACITY = 4096,
    MAX_GROWTH_BYTES = 512,
    TICKS_PER_SECOND = 100,
    STAT_SIGNAL_MASK = 0x7fffffff,
};

// Numbered as in proc(5).
enum stat_field {
    STAT_STATE = 3,
    STAT_MINOR_FAULTS = 10,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME,
    STAT_THREADS = 20,
    STAT_PENDING = 31,
    STAT_BLOCKED,
    STAT_IGNORED,
    STAT_CAUGHT,
    STAT_PROCESSOR = 39,
};

struct thread_snapshot {
    const struct proc_location *location;
    bool is_caller;
    bool is_zombie; // then its name and its times are those of the first M
    const char *state;
    char name[THREAD_NAME_BYTES];
    uint64_t cpu_ns, pending, blocked;
    bool has_usage;
    long usage[USAGE_COUNTER_COUNT];
    bool is_in_syscall;
    struct frame frame; // valid if `is_in_syscall` is set
};

uint32_t proc_get_thread_count(void) {
    return threads_get_live_count() + !thread_exists(process_id);
}

static bool is_parked_or_in_syscall(const struct thread *target) {
    const struct m *m = thread_get_m(target);
    return m ? m_is_in_syscall(m) : g_is_waiting(&target->g);
}

// A program may wait for this before it interrupts a call, so a call that has yet to block does not count.
static bool is_sleeping(const struct thread *target) {
    const struct m *m = thread_get_m(target);
    if (!m)
        return g_is_waiting(&target->g);
    uint32_t call_count = m_get_call_count(m);
    if (thread_is_blocked_in_kernel(target))
        return true;
    // That query sends sysmon a signal, for which the kernel wakes every task that waits on a signalfd.
    const struct thread_extra *extra = target->extra;
    return extra && extra->is_polling_in_kernel && m_is_in_syscall(m) && m_get_call_count(m) == call_count;
}

static bool take_snapshot(struct thread *t, const struct proc_location *location,
                          struct thread_snapshot *snapshot) {
    struct thread *target = thread_lock_by_tid(location->tid);
    *snapshot = (struct thread_snapshot){location, .is_caller = target == t, .is_zombie = !target,
                                         .state = "Z (zombie)"};
    if (!target)
        return location->tid == process_id;
    const struct thread_extra *extra = target->extra;
    snapshot->state = target != t && is_sleeping(target) ? "S (sleeping)" : "R (running)";
    snapshot->frame = *thread_get_frame(target);
    snapshot->is_in_syscall = target == t || (snapshot->state[0] == 'S' && is_parked_or_in_syscall(target));
    snapshot->has_usage =
        location->is_in_task && (location->node == PROC_STAT || location->node == PROC_STATUS);
    if (snapshot->has_usage)
        attached_state_read_usage(t, target, snapshot->usage);
    memcpy(snapshot->name, thread_get_name(target), sizeof snapshot->name - 1);
    snapshot->cpu_ns = (uint64_t)g_read_cpu_time(thread_get_m(t), &target->g);
    snapshot->pending = target->pending_signals;
    snapshot->blocked =
        target->blocked_signals & ~(extra ? extra->sigwait_set : 0); // as sigtimedwait leaves it
    lock_release(&target->lock);
    return true;
}

// Returns the signals whose action is SIG_IGN.
static uint64_t get_ignored_signals(void) {
    uint64_t set = 0;
    struct signal_action action;
    for (int signal = 1; signal <= SIGNAL_COUNT; signal++)
        if (action_is_ignored(signal) && !action_replace(signal, NULL, &action) && action.handler)
            set |= SIGNAL_BIT(signal);
    return set;
}

static void append_range(struct string_buffer *text, const char *start, const char *end) {
    string_buffer_append_bytes(text, start, (size_t)(end - start));
}

// Returns the address after the last `byte` before `end`, or `start` if there is none.
static const char *find_after_last(const char *start, const char *end, char byte) {
    while (end > start && end[-1] != byte)
        end--;
    return end;
}

// Returns false if the kernel's value for `field` is correct.
static bool get_stat_value(const struct thread_snapshot *snapshot, int field, uint64_t *value) {
    *value = 0;
    switch (field) {
    case STAT_MINOR_FAULTS:
    case STAT_MAJOR_FAULTS:
        *value =
            (uint64_t)snapshot->usage[field == STAT_MINOR_FAULTS ? USAGE_MINOR_FAULTS : USAGE_MAJOR_FAULTS];
        return snapshot->has_usage;
    case STAT_USER_TIME:
        *value = snapshot->cpu_ns / (SECOND / TICKS_PER_SECOND);
        __attribute__((fallthrough));
    case STAT_SYSTEM_TIME:
        return snapshot->location->is_in_task && !snapshot->is_zombie;
    case STAT_THREADS:
        *value = proc_get_thread_count();
        return true;
    case STAT_PENDING:
    case STAT_BLOCKED:
        *value = (field == STAT_PENDING ? snapshot->pending : snapshot->blocked) & STAT_SIGNAL_MASK;
        return true;
    case STAT_IGNORED:
    case STAT_CAUGHT:
        *value =
            (field == STAT_IGNORED ? get_ignored_signals() : actions_get_handled_set()) & STAT_SIGNAL_MASK;
        return true;
    case STAT_PROCESSOR:
        return snapshot->is_caller && seccomp_allows_optional_syscalls() && !SYS(getcpu, value, NULL, NULL);
    default:
        return false;
    }
}

static void edit_stat(const struct thread_snapshot *snapshot, const struct string_buffer *kernel_text,
                      struct string_buffer *text) {
    const char *rest = find_after_last(kernel_text->bytes, kernel_text->bytes + kernel_text->length, ')');
    if (snapshot->is_zombie) {
        append_range(text, kernel_text->bytes, rest);
    } else {
        string_buffer_append_number(text, (uint64_t)snapshot->location->tid);
        string_buffer_append(text, " (");
        string_buffer_append(text, snapshot->name);
        string_buffer_append(text, ")");
    }
    for (int field = STAT_STATE; *rest; field++) {
        const char *end = string_find_byte(++rest, ' ');
        uint64_t value;
        string_buffer_append(text, " ");
        if (field == STAT_STATE)
            string_buffer_append_bytes(text, snapshot->state, 1);
        else if (get_stat_value(snapshot, field, &value))
            string_buffer_append_number(text, value);
        else
            append_range(text, rest, end);
        rest = end;
    }
}

static void append_escaped(struct string_buffer *text, const char *name) {
    for (; *name; name++) {
        if (*name == '\n' || *name == '\\')
            string_buffer_append(text, "\\");
        string_buffer_append_bytes(text, *name == '\n' ? "n" : name, 1);
    }
}

static void append_signal_set(struct string_buffer *text, uint64_t set) {
    for (int shift = SIGNAL_COUNT - 4; shift >= 0; shift -= 4)
        string_buffer_append_bytes(text, &"0123456789abcdef"[set >> shift & 15], 1);
}

// The value follows the line's last tab, because NSpid first lists the ids in outer namespaces.
static void edit_status_line(const struct thread_snapshot *snapshot, const char *line, const char *end,
                             struct string_buffer *text) {
    const char *name = string_skip_prefix(line, "Name:\t");
    const char *value = name ? name : find_after_last(line, end, '\t');
    uint64_t shared;
    append_range(text, line, value);
    if (name && !snapshot->is_zombie)
        append_escaped(text, snapshot->name);
    else if (string_skip_prefix(line, "State:"))
        string_buffer_append(text, snapshot->state);
    else if (string_skip_prefix(line, "Pid:") || string_skip_prefix(line, "NSpid:"))
        string_buffer_append_number(text, (uint64_t)snapshot->location->tid);
    else if (string_skip_prefix(line, "Threads:"))
        string_buffer_append_number(text, proc_get_thread_count());
    else if (string_skip_prefix(line, "SigPnd:"))
        append_signal_set(text, snapshot->pending);
    else if (string_skip_prefix(line, "ShdPnd:") && string_parse_number(value, 16, &shared))
        append_signal_set(text, shared | signal_buffer_get_set());
    else if (string_skip_prefix(line, "SigBlk:"))
        append_signal_set(text, snapshot->blocked);
    else if (string_skip_prefix(line, "SigIgn:"))
        append_signal_set(text, get_ignored_signals());
    else if (string_skip_prefix(line, "SigCgt:"))
        append_signal_set(text, actions_get_handled_set());
    else if (snapshot->has_usage && string_skip_prefix(line, "voluntary_ctxt_switches:"))
        string_buffer_append_number(text, (uint64_t)snapshot->usage[USAGE_VOLUNTARY_SWITCHES]);
    else if (snapshot->has_usage && string_skip_prefix(line, "nonvoluntary_ctxt_switches:"))
        string_buffer_append_number(text, (uint64_t)snapshot->usage[USAGE_INVOLUNTARY_SWITCHES]);
    else
        append_range(text, value, end);
    string_buffer_append(text, "\n");
}

static void append_syscall(const struct thread_snapshot *snapshot, struct string_buffer *text) {
    if (!snapshot->is_in_syscall) {
        string_buffer_append(text, "running\n");
        return;
    }
    struct frame frame = snapshot->frame;
    string_buffer_append_format(text, "%d", (int)frame_get_syscall_number(&frame));
    for (size_t i = 0; i < 6; i++)
        string_buffer_append_format(text, " 0x%lx", (unsigned long)frame_get_arguments(&frame)[i]);
    string_buffer_append_format(text, " 0x%lx 0x%lx\n", frame_get_sp(&frame), frame_get_pc(&frame));
}

static void edit_contents(const struct thread_snapshot *snapshot, const struct string_buffer *kernel_text,
                          struct string_buffer *text) {
    enum proc_node node = snapshot->location->node;
    if (node == PROC_TIMERS) {
        timers_file_edit(kernel_text->bytes, text);
    } else if (node == PROC_STAT) {
        edit_stat(snapshot, kernel_text, text);
    } else if (node == PROC_STATUS) {
        for (const char *line = kernel_text->bytes, *end; *(end = string_find_byte(line, '\n'));
             line = end + 1)
            edit_status_line(snapshot, line, end, text);
    } else if (node == PROC_CHILDREN || snapshot->is_zombie) {
        string_buffer_append(text, kernel_text->bytes);
    } else if (node == PROC_SYSCALL) {
        append_syscall(snapshot, text);
    } else if (node == PROC_COMM) {
        string_buffer_append(text, snapshot->name);
        string_buffer_append(text, "\n");
    } else {
        string_buffer_append_number(text, snapshot->cpu_ns);
        string_buffer_append(text, string_find_byte(kernel_text->bytes, ' '));
    }
}

// The program's seccomp filter may allow only the call that the program itself uses.
static long read_at(int fd, char *buffer, size_t size, long offset) {
    long count = SYS(pread64, fd, buffer, size, offset);
    if (count != -EPERM)
        return count;
    if (!offset)
        SYS(lseek, fd, 0, SEEK_SET);
    return SYS(read, fd, buffer, size);
}

static long append_file(struct string_buffer *text, int fd) {
    for (long offset = 0;;) {
        if (text->length + 1 >= text->capacity) {
            struct string_buffer larger = proc_buffer_alloc(MAX(2 * text->capacity, INITIAL_CAPACITY));
            if (!larger.bytes)
                return -ENOMEM;
            if (text->bytes)
                string_buffer_append(&larger, text->bytes);
            proc_buffer_free(text);
            *text = larger;
        }
        long count = read_at(fd, text->bytes + text->length, text->capacity - 1 - text->length, offset);
        if (count <= 0)
            return count;
        offset += count;
        text->length += (size_t)count;
        text->bytes[text->length] = '\0';
    }
}

// A thread forks on its locked M. The main thread may fork on any shared M.
static long append_other_children(const struct proc_location *location, struct string_buffer *text) {
    long error = 0;
    for (const struct m *m = m_get_next(NULL); m && !error; m = m_get_next(m)) {
        struct g *locked_g = m_get_role(m) == M_LOCKED ? m_get_locked_g(m) : NULL;
        bool is_parent = locked_g ? thread_from_g(locked_g)->tid == location->tid
                                  : m_get_role(m) == M_SHARED && location->tid == process_id;
        if (!is_parent || m_get_tid(m) == location->kernel_tid)
            continue;
        char buffer[64];
        struct string_buffer path = string_buffer_wrap(buffer, sizeof buffer);
        string_buffer_append(&path, "/proc/self/task/");
        string_buffer_append_number(&path, (uint64_t)m_get_tid(m));
        string_buffer_append(&path, "/children");
        long fd = SYS(openat, AT_FDCWD, buffer, O_RDONLY | O_CLOEXEC);
        if (fd >= 0) {
            error = append_file(text, (int)fd);
            SYS(close, fd);
        }
    }
    return error;
}

long proc_generate_contents(struct thread *t, const struct proc_location *location, int fd,
                            struct string_buffer *contents) {
    struct string_buffer kernel_text = {0};
    struct thread_snapshot snapshot;
    proc_buffer_free(contents);
    if (location->node == PROC_TIMER_SLACK)
        return timer_slack_file_read(t, location->tid, contents);
    long error = append_file(&kernel_text, fd);
    if (!error && location->node == PROC_CHILDREN)
        error = append_other_children(location, &kernel_text);
    if (!error && !take_snapshot(t, location, &snapshot) && location->node != PROC_CHILDREN)
        error = -ESRCH;
    if (!error) {
        *contents = proc_buffer_alloc(
            kernel_text.length + (location->node == PROC_TIMERS ? kernel_text.length : 0) + MAX_GROWTH_BYTES);
        if (contents->bytes)
            edit_contents(&snapshot, &kernel_text, contents);
        else
            error = -ENOMEM;
    }
    proc_buffer_free(&kernel_text);
    return error;
}

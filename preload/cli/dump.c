// `goro dump` captures all goroutines before it writes any, so that a slow reader does not lengthen the
// capture.
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/cli/command.h"
#include "preload/cli/remote_memory.h"
#include "preload/cli/stack_capture.h"
#include "preload/cli/symbols.h"
#include "preload/cli/target.h"
#include "preload/cli/wait_reason.h"
#include "preload/inspect/summary.h"

struct member {
    int tid; // the first member, because it is the search key
    uint32_t park_time_ms;
    struct lock_causes lock;
    const struct thread *address;
    struct thread_name name;
    struct wait_reason wait;
    struct member *next;
};

// Goroutines with the same state and stack.
struct group {
    enum g_state state;
    const char *warning;
    struct call_stack stack;
    size_t count;
    struct member *first, *last;
    struct group *next;
};

static struct {
    void *groups_by_stack, *members_by_tid;
    struct group *first, *last;
    size_t count, by_state[G_STATE_COUNT], untimed_futex_count;
    int signalled_tid; // the goroutine whose M received the signal that wrote a core file, or 0
} dump;

static int compare_groups(const void *a, const void *b) {
    const struct group *first = a, *second = b;
    if (first->state != second->state)
        return first->state < second->state ? -1 : 1;
    if (first->warning != second->warning)
        return (uintptr_t)first->warning < (uintptr_t)second->warning ? -1 : 1;
    if (first->stack.depth != second->stack.depth)
        return first->stack.depth < second->stack.depth ? -1 : 1;
    return memcmp(first->stack.pcs, second->stack.pcs, first->stack.depth * sizeof *first->stack.pcs);
}

static int compare_tids(const void *a, const void *b) {
    int first = *(const int *)a, second = *(const int *)b;
    return (first > second) - (first < second);
}

static bool is_live(int tid) {
    return tfind(&tid, &dump.members_by_tid, compare_tids);
}

static struct group *find_or_create_group(const struct stack_capture *capture) {
    const struct group key = {capture->g.state, capture->warning, capture->stack};
    struct group **found = tfind(&key, &dump.groups_by_stack, compare_groups);
    if (found)
        return *found;
    struct group *group = check_allocation(malloc(sizeof *group));
    *group = key;
    check_allocation(tsearch(group, &dump.groups_by_stack, compare_groups));
    *(dump.last ? &dump.last->next : &dump.first) = group;
    return dump.last = group;
}

static void add_goroutine(const struct stack_capture *capture) {
    const struct goroutine *g = &capture->g;
    struct group *group = find_or_create_group(capture);
    struct member *member = check_allocation(malloc(sizeof *member));
    *member = (struct member){
        .tid = g->thread.tid,
        .lock = g->lock,
        .park_time_ms = g->thread.g.parked_at_ms,
        .address = g->address,
        .name = state_read_thread_name(&target.reader, &g->thread),
        .wait = get_wait_reason(g),
    };
    check_allocation(tsearch(member, &dump.members_by_tid, compare_tids));
    *(group->last ? &group->last->next : &group->first) = member;
    group->last = member;
    group->count++;
    dump.count++;
    dump.by_state[g->state]++;
    dump.untimed_futex_count += wait_reason_is_untimed_futex(&member->wait);
    struct m_snapshot m;
    if (target.signal_number && state_read_m(&target.reader, g->thread.g.m, &m) && m.tid == target.signal_tid)
        dump.signalled_tid = member->tid;
}

static void collect_goroutines(void) {
    struct stack_capture capture;
    for (uint32_t slot = 0; state_read_next_goroutine(&target.reader, &slot, &capture.g);
         remote_invalidate_cache())
        if (capture_stack(&capture))
            add_goroutine(&capture);
}

// Two goroutines that wake each other may both have been captured while waiting, so this reads them again
// after 20 ms.
static bool is_deadlocked(const struct summary *before) {
    static struct summary after;
    if (!dump.count || dump.untimed_futex_count != dump.count)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = 20 * MILLISECOND}, NULL);
    remote_invalidate_cache();
    struct goroutine g;
    for (const struct group *group = dump.first; group; group = group->next)
        for (const struct member *member = group->first; member; member = member->next)
            if (!state_read_goroutine(&target.reader, member->address, &g) || g.state != group->state ||
                g.thread.g.parked_at_ms != member->park_time_ms)
                return false;
    summary_collect_scheduler(&after, &target.reader, target.pid);
    return after.p_totals.switches == before->p_totals.switches && after.live == dump.count;
}

static void write_group(struct output *out, const struct group *group) {
    output_format(out, "\n");
    if (group->count > 1)
        output_format(out, "%lu goroutines with one stack:\n", group->count);
    for (const struct member *member = group->first; member; member = member->next) {
        output_format(out, "goroutine %lu ", (unsigned long)member->tid);
        output_quoted(out, member->name.text);
        output_format(out, " [%s", get_g_state_name(group->state));
        wait_reason_write(out, &member->wait, is_live);
        output_format(out, "%s", member->lock.reasons ? "; locked: " : "");
        lock_causes_write_text(out, &member->lock);
        output_format(out, "]\n");
    }
    if (group->warning)
        output_format(out, "    (%s)\n", group->warning);
    for (size_t i = 0; i < group->stack.depth; i++) {
        if (group->stack.pcs[i] == SIGNAL_FRAME)
            output_format(out, "    (signal handler called)\n");
        else
            symbols_write_frame(out, group->stack.pcs[i]);
    }
    if (group->stack.depth == MAX_STACK_DEPTH)
        output_format(out, "    (deeper frames are omitted)\n");
}

static void write_core_signal(struct output *out) {
    output_format(out, "it received signal %d (%s)", target.signal_number, strsignal(target.signal_number));
    if (dump.signalled_tid)
        output_format(out, " in goroutine %d", dump.signalled_tid);
    output_format(out, "\n");
}

// An argument of only digits is a process id, even if a file has that name.
static void open_target(int argc, char **argv) {
    if (argc - optind != 1)
        exit_with_error(EXIT_USAGE, "dump takes one process id or core file; try 'goro dump --help'");
    const char *argument = argv[optind];
    if (!argument[strspn(argument, "0123456789")])
        target_open(parse_pid(argc, argv));
    else if (!access(argument, F_OK))
        target_open_core(argument);
    else
        exit_with_error(EXIT_USAGE, "'%s' is neither a process id nor an existing file", argument);
}

static int dump_main(int argc, char **argv) {
    static const struct option options[] = {HELP_OPTION, {0}};
    static struct summary before;
    struct output *out = &standard_output;
    get_next_option(argc, argv, ":h", options);
    open_target(argc, argv);
    summary_collect_scheduler(&before, &target.reader, target.pid);
    if (before.phase == PHASE_DORMANT) {
        summary_write_text(out, &before);
        return EXIT_SUCCESS;
    }
    collect_goroutines();
    bool has_deadlock = is_deadlocked(&before);
    if (!target.is_core && !target_is_alive())
        exit_with_error(EXIT_FAILURE, "process %d ended during the dump", target.pid);

    output_format(out, "process %lu has %lu goroutine%s:", before.pid, dump.count,
                  dump.count == 1 ? "" : "s");
    for (enum g_state state = 0; state < G_STATE_COUNT; state++)
        output_format(out, "%s %lu %s", state ? "," : "", dump.by_state[state], get_g_state_name(state));
    output_format(out, "\n");
    if (target.signal_number)
        write_core_signal(out);
    if (has_deadlock)
        output_format(out, "deadlock: every goroutine waits on a lock with no timeout; "
                           "only a signal or another process can wake one\n");
    for (const struct group *group = dump.first; group && !out->error; group = group->next)
        write_group(out, group);
    return EXIT_SUCCESS;
}

const struct command dump_command = {
    .name = "dump",
    .arguments = "PID | CORE",
    .description = "Show every goroutine of a process or core file, what it waits for, and its stack",
    .options = "",
    .main = dump_main,
};

#include "syscall_shims/procfs/path.h"

#include "syscall_shims/fd/internal_fd.h"

static const struct edge {
    enum proc_node from, to;
    const char *name;
} edges[] = {
    {PROC_FILE_SYSTEM_ROOT, PROC_ROOT, "proc"},
    {PROC_FILE_SYSTEM_ROOT, PROC_DEV, "dev"},
    {PROC_DEV, PROC_FD, "fd"},
    {PROC_THREAD, PROC_TASK_LIST, "task"},
    {PROC_THREAD, PROC_FD, "fd"},
    {PROC_THREAD, PROC_FDINFO, "fdinfo"},
    {PROC_THREAD, PROC_NS, "ns"},
    {PROC_THREAD, PROC_ATTR, "attr"},
    {PROC_THREAD, PROC_STAT, "stat"},
    {PROC_THREAD, PROC_STATUS, "status"},
    {PROC_THREAD, PROC_COMM, "comm"},
    {PROC_THREAD, PROC_SCHEDSTAT, "schedstat"},
    {PROC_THREAD, PROC_SYSCALL, "syscall"},
    {PROC_THREAD, PROC_CHILDREN, "children"},
    {PROC_THREAD, PROC_CREDENTIAL, "loginuid"},
    {PROC_THREAD, PROC_MAPS, "maps"},
    {PROC_THREAD, PROC_MAPS, "smaps"},
    {PROC_THREAD, PROC_TIMERS, "timers"},
    {PROC_THREAD, PROC_TIMER_SLACK, "timerslack_ns"},
};

// Returns the value of a decimal `name` without leading zeros, as procfs requires, or -1.
static int parse_number_component(const char *name) {
    uint64_t number;
    const char *end = string_parse_number(name, 10, &number);
    return end && !*end && number <= INT32_MAX && (name[0] != '0' || !name[1]) ? (int)number : -1;
}

// An open file becomes invalid when its kernel thread exits, so a temporarily locked M is not used.
static bool find_kernel_thread(struct proc_location *location, int tid) {
    struct thread *target = thread_lock_by_tid(tid);
    uint32_t reasons = target ? g_get_lock_reasons(&target->g) : 0;
    location->tid = tid;
    location->has_unshared_fds = reasons & LOCK_OWN_FILES;
    if (tid == process_id)
        location->kernel_tid = tid;
    else
        location->kernel_tid = reasons & (LOCK_INHERITED | LOCK_OBSERVED)
                                   ? thread_get_kernel_tid(target)
                                   : runtime_get_group_tid(target ? target->g.group_index : 0);
    if (target)
        lock_release(&target->lock);
    return target || tid == process_id;
}

static long enter_thread(struct proc_location *location, int tid, bool is_in_task,
                         struct string_buffer *kernel_path) {
    if (!find_kernel_thread(location, tid))
        return -ENOENT;
    location->node = PROC_THREAD;
    location->is_in_task = is_in_task;
    string_buffer_append_number(kernel_path, (uint64_t)location->kernel_tid);
    return 0;
}

static enum proc_node get_parent_node(const struct proc_location *location) {
    if (location->node == PROC_THREAD)
        return location->is_in_task ? PROC_TASK_LIST : PROC_ROOT;
    if (location->node <= PROC_ROOT)
        return PROC_FILE_SYSTEM_ROOT;
    return location->node <= PROC_ATTR ? PROC_THREAD : PROC_NOT_EMULATED;
}

static enum proc_node get_child_node(enum proc_node node, const char *name) {
    if (node == PROC_ATTR || node == PROC_CREDENTIAL) // each security module has a directory in attr
        return PROC_CREDENTIAL;
    for (const struct edge *edge = edges; edge < edges + ARRAY_SIZE(edges); edge++)
        if (edge->from == node && string_equals(name, edge->name))
            return edge->to;
    return PROC_NOT_EMULATED;
}

static long walk_component(const struct thread *t, struct proc_path *path, const char *name,
                           bool follows_link, struct string_buffer *kernel_path) {
    struct proc_location *location = &path->location;
    enum proc_node node = location->node;
    int number = parse_number_component(name);
    if (number >= 0 &&
        (node == PROC_TASK_LIST || (node == PROC_ROOT && (number == process_id || tid_is_virtual(number)))))
        return enter_thread(location, number, node == PROC_TASK_LIST, kernel_path);
    if (number >= 0 && proc_lists_internal_fds(location) && fd_is_internal(number))
        return -ENOENT;

    if (node == PROC_ROOT && string_equals(name, "thread-self")) {
        if (follows_link) {
            path->traverses_thread_self = true;
            string_buffer_append(kernel_path, "self/task/");
            return enter_thread(location, t->tid, true, kernel_path);
        }
        location->node = PROC_THREAD_SELF;
    } else if (node == PROC_ROOT && string_equals(name, "self")) {
        location->node = follows_link ? PROC_THREAD : PROC_NOT_EMULATED;
        location->is_in_task = false;
        find_kernel_thread(location, process_id);
    } else if (node == PROC_FD && number >= 0) {
        location->node = follows_link && !location->has_unshared_fds ? PROC_FD_LINK : PROC_NOT_EMULATED;
        location->linked_fd = number;
    } else if (string_equals(name, "..")) {
        location->node = get_parent_node(location);
        if (location->node == PROC_TASK_LIST) {
            location->is_in_task = false;
            find_kernel_thread(location, process_id);
        }
    } else if (!string_equals(name, ".")) {
        location->node = get_child_node(node, name);
        if (node == PROC_DEV)
            find_kernel_thread(location, process_id);
    }
    string_buffer_append(kernel_path, name);
    return 0;
}

// The thread of an open directory may have exited or been locked to an M since it was opened.
static long refresh_start_directory(struct proc_location *location, struct string_buffer *kernel_path) {
    int opened_kernel_tid = location->kernel_tid;
    if (location->node < PROC_THREAD || location->node > PROC_ATTR)
        return 0;
    if (!find_kernel_thread(location, location->tid))
        return location->node == PROC_THREAD && !location->is_in_task ? -ESRCH : -ENOENT;
    if (location->kernel_tid == opened_kernel_tid)
        return 0;
    string_buffer_append(kernel_path, location->node == PROC_THREAD ? "../" : "../../");
    string_buffer_append_number(kernel_path, (uint64_t)location->kernel_tid);
    string_buffer_append(kernel_path, "/");
    for (const struct edge *edge = edges; edge < edges + ARRAY_SIZE(edges); edge++) {
        if (edge->from == PROC_THREAD && edge->to == location->node) {
            string_buffer_append(kernel_path, edge->name);
            string_buffer_append(kernel_path, "/");
        }
    }
    return 0;
}

long proc_path_walk(const struct thread *t, char *user_path, bool follows_last, struct proc_path *path) {
    struct string_buffer kernel_path = string_buffer_wrap(path->kernel_path, sizeof path->kernel_path);
    path->traverses_thread_self = false;
    long error = *user_path ? refresh_start_directory(&path->location, &kernel_path) : 0;
    while (!error && *user_path && path->location.node != PROC_NOT_EMULATED) {
        if (*user_path == '/') {
            string_buffer_append_bytes(&kernel_path, user_path++, 1);
            continue;
        }
        char *end = (char *)string_find_byte(user_path, '/');
        char separator = *end;
        *end = '\0';
        error = walk_component(t, path, user_path, follows_last || separator, &kernel_path);
        *end = separator;
        user_path = end;
    }
    string_buffer_append(&kernel_path, user_path);
    return !error && kernel_path.length == kernel_path.capacity - 1 ? -ENAMETOOLONG : error;
}

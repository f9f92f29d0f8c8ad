// getdents for /proc: generates the task list, and removes internal descriptors from descriptor lists.
#include <dirent.h>
#include <sys/stat.h>

#include "syscall_shims/fd/internal_fd.h"
#include "syscall_shims/fd/proc_entry.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/procfs/path.h"
#include "syscall_shims/procfs/procfs.h"
#include "syscall_shims/seccomp/filter_state.h"

// A thread's directory position derives from its slot, so it is stable while other threads start and exit.
enum { POSITION_DOT, POSITION_DOT_DOT, POSITION_MAIN, POSITION_FIRST_SLOT };

// getdents64 has the type before the name, and getdents in the record's last byte.
struct record {
    uint64_t inode;
    int64_t next;
    uint16_t size;
    char tail[22];
};

static char *get_record_name(struct record *record, long number) {
    return record->tail + (number == __NR_getdents64);
}

// Returns the tid of the first non-main thread at or after `*position`, or 0. Advances `*position` to it.
static int find_next_tid(long *position) {
    struct thread previous;
    while (*position < POSITION_FIRST_SLOT + G_SLOT_LIMIT) {
        uint32_t slot = (uint32_t)(*position - POSITION_FIRST_SLOT);
        previous.g.slot = (slot - 1) % G_SLOT_LIMIT;
        const struct thread *next = thread_get_next(slot ? &previous : NULL);
        if (!next)
            break;
        int tid = next->tid;
        uint32_t next_slot = next->g.slot;
        *position = POSITION_FIRST_SLOT + (long)MAX(next_slot, slot);
        if (tid_is_virtual(tid))
            return tid;
        ++*position;
    }
    return 0;
}

// Returns false at the end of the list.
static bool fill_task_record(int fd, long number, long position, struct record *record) {
    *record = (struct record){0};
    struct string_buffer name = string_buffer_wrap(get_record_name(record, number), sizeof record->tail - 2);
    if (position < POSITION_MAIN) {
        struct stat status = {.st_ino = 1}; // readdir may skip an inode of 0
        string_buffer_append(&name, position == POSITION_DOT ? "." : "..");
        if (seccomp_allows_optional_syscalls())
            SYS(newfstatat, fd, name.bytes, &status, 0);
        record->inode = status.st_ino;
    } else {
        record->inode = (uint64_t)(position == POSITION_MAIN ? process_id : find_next_tid(&position));
        if (!record->inode)
            return false;
        string_buffer_append_number(&name, record->inode);
    }
    size_t tail_offset = offsetof(struct record, tail);
    record->next = position + 1;
    record->size = (uint16_t)align_up(tail_offset + name.length + 2, sizeof(long));
    record->tail[number == __NR_getdents64 ? 0 : record->size - 1 - tail_offset] = DT_DIR;
    return true;
}

static long list_tasks(struct thread *t, struct proc_entry *entry) {
    const long *arg = get_syscall_args(t);
    struct record record;
    long byte_count = 0;
    long error = 0;
    lock_acquire(&entry->lock, RANK_PROC_ENTRY);
    while (!error && fill_task_record((int)arg[0], get_syscall_number(t), entry->position, &record)) {
        if (byte_count + record.size > (unsigned)arg[2]) {
            error = -EINVAL;
        } else if (!user_copy((char *)arg[1] + byte_count, &record, record.size)) {
            error = -EFAULT;
        } else {
            byte_count += record.size;
            entry->position = record.next;
        }
    }
    lock_release(&entry->lock);
    return byte_count ? byte_count : error;
}

// Removes internal descriptors from the `length` bytes of records in `buffer`. Returns the new length.
static long remove_internal_fds(long number, char *buffer, long length) {
    long kept_bytes = 0;
    struct record record;
    for (long offset = 0; offset < length; offset += record.size) {
        record = (struct record){0};
        if (!user_copy(&record, buffer + offset, MIN((size_t)(length - offset), sizeof record - 1)) ||
            !record.size || record.size > sizeof record)
            return -EFAULT;
        uint64_t fd;
        if (string_parse_number(get_record_name(&record, number), 10, &fd) && fd_is_internal((int)fd))
            continue;
        if (kept_bytes != offset && !user_copy(buffer + kept_bytes, &record, record.size))
            return -EFAULT;
        kept_bytes += record.size;
    }
    return kept_bytes;
}

static long list_descriptors(struct thread *t) {
    long length;
    long kept_bytes;
    internal_fd_lock();
    do {
        length = forward_nonblocking(t);
        kept_bytes = length > 0
                         ? remove_internal_fds(get_syscall_number(t), (char *)get_syscall_args(t)[1], length)
                         : length;
    } while (length && !kept_bytes);
    internal_fd_unlock();
    return kept_bytes;
}

static long list_directory(struct thread *t, struct proc_entry *entry) {
    const struct proc_location *location = &entry->location;
    if (entry->is_path_only || location->node == PROC_ROOT || proc_is_emulated_file(location->node))
        return forward_may_block(t);
    if (!proc_thread_is_listed(location->tid))
        return -ENOENT;
    if (location->node == PROC_TASK_LIST)
        return list_tasks(t, entry);
    return proc_lists_internal_fds(location) ? list_descriptors(t) : forward_may_block(t);
}

long shim_getdents(struct thread *t) {
    struct proc_entry *entry = proc_entry_acquire(t, get_syscall_args(t)[0]);
    long result = entry ? list_directory(t, entry) : forward_may_block(t);
    proc_entry_release(entry);
    return result;
}

#include "syscall_shims/fd/proc_entry.h"

#include <fcntl.h>

struct string_buffer proc_buffer_alloc(size_t capacity) {
    char *bytes = capacity <= HEAP_MAX_BYTES ? heap_alloc(capacity) : pages_map(capacity);
    return bytes ? string_buffer_wrap(bytes, capacity) : (struct string_buffer){0};
}

void proc_buffer_free(struct string_buffer *buffer) {
    if (buffer->capacity > HEAP_MAX_BYTES)
        pages_unmap(buffer->bytes, buffer->capacity);
    else if (buffer->bytes)
        heap_free(buffer->bytes, buffer->capacity);
    *buffer = (struct string_buffer){0};
}

struct proc_entry *proc_entry_create(const struct proc_location *location, long open_flags) {
    struct proc_entry *entry = heap_alloc(sizeof *entry);
    long access = open_flags & O_ACCMODE;
    if (entry)
        *entry = (struct proc_entry){.location = *location,
                                     .is_path_only = open_flags & O_PATH,
                                     .is_writable = access == O_WRONLY || access == O_RDWR,
                                     .ref_count = 1};
    return entry;
}

struct proc_entry *proc_entry_acquire(const struct thread *t, long fd) {
    struct fd_entry *descriptor = fd_table_find((int)fd);
    if (likely(!descriptor || descriptor->kind != FD_KIND_PROC) || thread_has_unshared_fds(t))
        return NULL;
    lock_acquire(&descriptor->source.lock, RANK_POLL_SOURCE);
    struct proc_entry *entry = fd_table_find((int)fd) == descriptor ? descriptor->proc_entry : NULL;
    if (entry)
        entry->ref_count++;
    lock_release(&descriptor->source.lock);
    return entry;
}

void proc_entry_release(struct proc_entry *entry) {
    if (!entry || --entry->ref_count)
        return;
    proc_buffer_free(&entry->contents);
    heap_free(entry, sizeof *entry);
}

bool proc_entry_attach(struct proc_entry *entry, int fd) {
    struct fd_entry *descriptor = fd_table_find_or_create(fd);
    if (!descriptor)
        return false;
    lock_acquire(&descriptor->source.lock, RANK_POLL_SOURCE);
    if (fd_table_find(fd) == descriptor && !descriptor->proc_entry) {
        entry->ref_count++;
        descriptor->proc_entry = entry;
        descriptor->kind = FD_KIND_PROC;
    }
    lock_release(&descriptor->source.lock);
    return true;
}

void proc_entry_detach(struct fd_entry *descriptor) {
    lock_acquire(&descriptor->source.lock, RANK_POLL_SOURCE);
    struct proc_entry *entry = descriptor->proc_entry;
    descriptor->proc_entry = NULL;
    lock_release(&descriptor->source.lock);
    proc_entry_release(entry);
}

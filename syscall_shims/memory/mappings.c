#include "syscall_shims/memory/mappings.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "syscall_shims/core/hooks.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/memory/code_ranges.h"
#include "syscall_shims/memory/io_uring_queues.h"
#include "syscall_shims/memory/shared_ranges.h"
#include "syscall_shims/memory/stack_pool.h"
#include "syscall_shims/seccomp/filter_state.h"

static PER_PROCESS _Atomic uintptr_t last_accessible_stack; // that pthread_create mapped without PROT_NONE

// A line starts "start-end rwxs offset device inode". It has `length` bytes, or was truncated to that.
static bool record_line(const char *line, size_t length) {
    static const char IO_URING_SUFFIX[] = " anon_inode:[io_uring]\n";
    const size_t suffix_length = sizeof IO_URING_SUFFIX - 1;
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t offset = 0;
    const char *rest = string_parse_number(line, 16, &start);
    rest = rest ? string_parse_number(rest + 1, 16, &end) : NULL;
    if (!rest)
        return true;
    if (rest[4] != 's') {
        if (rest[1] == 'r' && rest[3] == 'x')
            code_ranges_record(start, end - start, PROT_READ | PROT_EXEC | (rest[2] == 'w' ? PROT_WRITE : 0));
        return true;
    }
    rest = string_parse_number(rest + 6, 16, &offset);
    if (offset == IORING_OFF_SQES && length > suffix_length &&
        !memcmp(line + length - suffix_length, IO_URING_SUFFIX, suffix_length)) {
        uint64_t inode = 0;
        string_parse_number(string_find_byte(rest + 1, ' ') + 1, 10, &inode);
        io_uring_queues_record_entries(start, end - start, inode);
    }
    return shared_ranges_add(start, end - start);
}

long mappings_init(void) {
    long fd = SYS(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fd;
    char block[1024] = {0};
    char line[128] = {0};
    size_t column = 0;
    long size;
    while ((size = SYS(read, fd, block, sizeof block)) > 0) {
        for (long i = 0; i < size; i++) {
            if (column < sizeof line - 1)
                line[column++] = block[i];
            if (block[i] == '\n' && !record_line(line, column))
                size = -ENOMEM;
            column = block[i] == '\n' ? 0 : column;
        }
        if (size < 0)
            break;
    }
    SYS(close, fd);
    return size;
}

static void invalidate_range(uintptr_t start, size_t length) {
    stack_pool_evict(start, length);
    shims_hooks.invalidate_code(start, length);
    io_uring_queues_record_munmap(start, length);
}

// Retries after ENOMEM if unmapping the pool's free stacks released any memory.
static long forward_with_reclaim(struct thread *t) {
    long result = forward_syscall(t, CALL_UNINTERRUPTIBLE, get_syscall_number(t), get_syscall_args(t));
    return result == -ENOMEM && stack_pool_release_all()
               ? forward_syscall(t, CALL_UNINTERRUPTIBLE, get_syscall_number(t), get_syscall_args(t))
               : result;
}

// The kernel rounds the length of a hugetlb mapping up to its page size. It also rejects an mremap at an
// address that is not a multiple of that size, whereas on other mappings this one changes nothing.
static size_t get_mapped_length(uintptr_t start, size_t length) {
    static const size_t HUGE_PAGE_SIZES[] = {2 << 20, 1 << 30};
    size_t page_size = PAGE_BYTES;
    for (size_t i = 0; i < ARRAY_SIZE(HUGE_PAGE_SIZES) && start % HUGE_PAGE_SIZES[i] == 0; i++) {
        if (seccomp_is_in_use || SYS(mremap, start + page_size, PAGE_BYTES, PAGE_BYTES, 0) != -EINVAL)
            break;
        page_size = HUGE_PAGE_SIZES[i];
    }
    return align_up(length, page_size);
}

// `result` is that of a syscall that creates a shared mapping. Returns it, or -ENOMEM.
static long record_shared_mapping(long result, size_t length, bool may_be_hugetlb) {
    if (sys_failed(result))
        return result;
    if (may_be_hugetlb)
        length = get_mapped_length((uintptr_t)result, length);
    if (shared_ranges_add((uintptr_t)result, length))
        return result;
    SYS(munmap, result, length);
    return -ENOMEM;
}

// Pauses the patcher if giving `protection` to the range affects the code ranges, and returns whether it did.
static bool begin_code_change(uintptr_t start, size_t length, int protection) {
    bool is_affected = code_ranges_is_affected(start, length, protection);
    if (is_affected)
        shims_hooks.pause_patching();
    return is_affected;
}

// `result` is the syscall's. One that failed may have changed any part of the range.
static void end_code_change(uintptr_t start, size_t length, int protection, long result) {
    bool is_patchable = !sys_failed(result) && !shared_ranges_overlaps(start, length);
    code_ranges_record(start, length, is_patchable ? protection : PROT_NONE);
    shims_hooks.resume_patching();
}

long shim_mmap(struct thread *t) {
    const long *arg = get_syscall_args(t);
    uintptr_t start = (uintptr_t)arg[0];
    size_t length = (size_t)arg[1];
    int flags = (int)arg[3];
    bool is_stack = t->is_creating_thread && flags == (MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK);
    if (is_stack && arg[2] == PROT_NONE) {
        long stack = stack_pool_alloc(length);
        if (stack)
            return stack;
    }
    if (flags & MAP_FIXED)
        invalidate_range(start, length);
    bool is_shared = (flags & MAP_TYPE) == MAP_SHARED || (flags & MAP_TYPE) == MAP_SHARED_VALIDATE;
    size_t replaced_length = flags & MAP_FIXED ? length : 0;
    int protection = is_shared ? PROT_NONE : (int)arg[2];
    bool changes_code = begin_code_change(start, replaced_length, protection);
    shared_ranges_begin_unmap(t, start, replaced_length);
    long result = forward_with_reclaim(t);
    if (is_shared)
        result = record_shared_mapping(result, length, flags & MAP_HUGETLB || !(flags & MAP_ANONYMOUS));
    shared_ranges_end_unmap(t, start, replaced_length, !sys_failed(result));
    if (is_stack && protection != PROT_NONE)
        last_accessible_stack = (uintptr_t)result;
    if (is_shared && !(flags & MAP_ANONYMOUS) && !sys_failed(result))
        io_uring_queues_record_mmap((int)arg[4], (uint64_t)arg[5], (uintptr_t)result, length);
    if (changes_code && sys_failed(result))
        end_code_change(start, replaced_length, protection, result);
    else if (changes_code)
        end_code_change((uintptr_t)result, length, protection, result);
    return result;
}

long shim_munmap(struct thread *t) {
    uintptr_t start = (uintptr_t)get_syscall_args(t)[0];
    size_t length = (size_t)get_syscall_args(t)[1];
    if (stack_pool_try_free(start, length))
        return 0;
    invalidate_range(start, length);
    bool changes_code = begin_code_change(start, length, PROT_NONE);
    shared_ranges_begin_unmap(t, start, length);
    long result = forward_with_reclaim(t);
    shared_ranges_end_unmap(t, start, length, !result);
    if (changes_code && !result)
        shims_hooks.release_code(start, length, frame_get_pc(thread_get_frame(t)));
    if (changes_code)
        end_code_change(start, length, PROT_NONE, result);
    return result;
}

long shim_mprotect(struct thread *t) {
    uintptr_t start = (uintptr_t)get_syscall_args(t)[0];
    size_t length = (size_t)get_syscall_args(t)[1];
    int protection = (int)get_syscall_args(t)[2];
    if (t->is_creating_thread && stack_pool_try_mprotect(start, length, protection))
        return 0;
    stack_pool_evict(start, length);
    bool changes_code = begin_code_change(start, length, protection);
    long result = forward_with_reclaim(t);
    if (changes_code)
        end_code_change(start, length, protection, result);
    return result;
}

long shim_mlock(struct thread *t) {
    stack_pool_evict((uintptr_t)get_syscall_args(t)[0], (size_t)get_syscall_args(t)[1]);
    return forward_may_block(t);
}

long shim_mlockall(struct thread *t) {
    stack_pool_evict(0, INTPTR_MAX);
    long result = forward_may_block(t);
    pages_detect_locking();
    return result;
}

long shim_mremap(struct thread *t) {
    const long *arg = get_syscall_args(t);
    uintptr_t start = (uintptr_t)arg[0];
    size_t length = (size_t)arg[2];
    bool is_shared = shared_ranges_contains(start);
    invalidate_range(start, (size_t)arg[1]);
    if (arg[3] & MREMAP_FIXED)
        invalidate_range((uintptr_t)arg[4], length);
    size_t old_length = (size_t)arg[1];
    uintptr_t target = (uintptr_t)arg[4];
    size_t replaced_length = arg[3] & MREMAP_FIXED ? length : 0;
    uintptr_t unmapped = arg[3] & MREMAP_DONTUNMAP ? 0 : old_length;
    bool changes_code = begin_code_change(start, old_length, PROT_NONE) ||
                        begin_code_change(target, replaced_length, PROT_NONE);
    shared_ranges_begin_unmap(t, start, unmapped);
    shared_ranges_begin_unmap(t, target, replaced_length);
    long result = forward_with_reclaim(t);
    // A move cannot be undone, so it succeeds even if there is no memory to record it.
    if (is_shared && !sys_failed(result))
        shared_ranges_add((uintptr_t)result, get_mapped_length((uintptr_t)result, length));
    shared_ranges_end_unmap(t, start, unmapped, !sys_failed(result));
    shared_ranges_end_unmap(t, target, replaced_length, !sys_failed(result));
    if (!changes_code)
        return result;
    int protection = code_ranges_get_uniform_protection(start, old_length);
    code_ranges_record(start, old_length, PROT_NONE);
    if (sys_failed(result))
        end_code_change(target, replaced_length, protection, result);
    else
        end_code_change((uintptr_t)result, length, protection, result);
    return result;
}

long shim_madvise(struct thread *t) {
    const long *arg = get_syscall_args(t);
    // Since 2.42, glibc maps stacks accessible and installs guard markers. After one EINVAL, which is what an
    // older kernel returns, it makes the mmap and mprotect calls that the pool serves.
    if ((int)arg[2] == MADV_INSTALL_GUARD && t->is_creating_thread &&
        (uintptr_t)arg[0] == last_accessible_stack)
        return -EINVAL;
    if ((int)arg[2] != MADV_DONTNEED)
        stack_pool_evict((uintptr_t)arg[0], (size_t)arg[1]);
    else if (stack_pool_can_skip_madvise(t, (uintptr_t)arg[0], (size_t)arg[1]))
        return 0;
    else // like munmap, it is never interrupted, so an exiting thread need not move to another M for it
        return forward_syscall(t, CALL_UNINTERRUPTIBLE, __NR_madvise, arg);
    return forward_may_block(t);
}

long shim_shmat(struct thread *t) {
    struct shmid_ds segment = {0};
    SYS(shmctl, get_syscall_args(t)[0], IPC_STAT, &segment);
    uintptr_t start = (uintptr_t)get_syscall_args(t)[1] & -(uintptr_t)PAGE_BYTES;
    size_t replaced_length = get_syscall_args(t)[2] & SHM_REMAP ? segment.shm_segsz : 0;
    if (replaced_length)
        invalidate_range(start, replaced_length);
    bool changes_code = begin_code_change(start, replaced_length, PROT_NONE);
    long result = record_shared_mapping(forward_with_reclaim(t), MAX(segment.shm_segsz, 1), true);
    if (changes_code)
        end_code_change(start, replaced_length, PROT_NONE, result);
    return result;
}

long shim_shmdt(struct thread *t) {
    uintptr_t start = (uintptr_t)get_syscall_args(t)[0];
    size_t length = shared_ranges_get_length(start);
    shared_ranges_begin_unmap(t, start, length);
    long result = forward_with_reclaim(t);
    shared_ranges_end_unmap(t, start, length, !result);
    return result;
}

// brk reports a failure by returning the previous break.
long shim_brk(struct thread *t) {
    long result = forward_may_block(t);
    bool has_failed = result > 0 && (uintptr_t)result < (uintptr_t)get_syscall_args(t)[0];
    return has_failed && stack_pool_release_all() ? forward_may_block(t) : result;
}

bool mappings_are_changing(void) {
    for (const struct m *m = NULL; (m = m_get_next(m));) {
        long number = m_is_in_syscall(m) ? m_get_call_number(m) : -1;
        if (number == __NR_mmap || number == __NR_munmap || number == __NR_mprotect || number == __NR_mremap)
            return true;
    }
    return false;
}

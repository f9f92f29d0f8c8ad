#include "preload/cli/remote_memory.h"

#include <string.h>
#include <sys/uio.h>

#include "runtime/runtime.h"

enum { CACHE_PAGE_COUNT = 509 }; // a prime, since stacks are a power of two apart

static struct page {
    uintptr_t address;
    uint64_t generation;
    bool is_readable;
    char bytes[PAGE_BYTES];
} pages[CACHE_PAGE_COUNT];

static uint64_t generation = 1;
static int remote_tid;

void remote_open(int tid) {
    remote_tid = tid;
    remote_invalidate_cache();
}

void remote_invalidate_cache(void) {
    generation++;
}

static bool read_process(void *destination, const void *source, size_t size) {
    const struct iovec local = {destination, size}, remote = {(void *)source, size};
    return process_vm_readv(remote_tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool (*read_source)(void *destination, const void *source, size_t size) = read_process;

void remote_set_source(bool (*read)(void *destination, const void *source, size_t size)) {
    read_source = read;
}

bool remote_read_uncached(void *destination, const void *source, size_t size) {
    bool is_readable = read_source(destination, source, size);
    if (!is_readable)
        memset(destination, 0, size);
    return is_readable;
}

bool remote_write(const void *destination, const void *source, size_t size) {
    const struct iovec local = {(void *)source, size}, remote = {(void *)destination, size};
    return process_vm_writev(remote_tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static const struct page *get_page(uintptr_t address) {
    struct page *page = &pages[address / PAGE_BYTES % CACHE_PAGE_COUNT];
    if (page->address != address || page->generation != generation) {
        page->address = address;
        page->generation = generation;
        page->is_readable = remote_read_uncached(page->bytes, (const void *)address, PAGE_BYTES);
    }
    return page;
}

bool remote_read(void *destination, const void *source, size_t size) {
    for (size_t copied_size = 0; copied_size < size;) {
        uintptr_t address = (uintptr_t)source + copied_size;
        size_t offset = address % PAGE_BYTES, chunk_size = MIN(size - copied_size, PAGE_BYTES - offset);
        const struct page *page = get_page(address - offset);
        if (!page->is_readable) {
            memset(destination, 0, size);
            return false;
        }
        memcpy((char *)destination + copied_size, page->bytes + offset, chunk_size);
        copied_size += chunk_size;
    }
    return true;
}

// Operations that map, protect and access a few pages, and that use futexes in them.
#include "operations.h"
#include <linux/futex.h>
#include <setjmp.h>

enum { PAGE_COUNT = 3, PAGE_BYTES = 4096, WORD_COUNT = 2 };

static char *pages;
static __thread sigjmp_buf *fault_target;

// The page on which each worker's latest futex wait began.
static int waited_pages[WORKER_COUNT];

static void jump_from_fault(int signal_number, siginfo_t *info, void *context) {
    CHECK(fault_target, "an unexpected SIGSEGV at %p", info->si_addr);
    siglongjmp(*fault_target, info->si_code);
}

void memory_init(void) {
    pages = mmap(NULL, PAGE_COUNT * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    install_handler(SIGSEGV, jump_from_fault, 0);
}

static uint32_t *choose_word(int page_index) {
    int word_index = get_random(WORD_COUNT);
    log_text(" word %d.%d", page_index, word_index);
    return (uint32_t *)(pages + page_index * PAGE_BYTES) + word_index;
}

static bool has_futex_waiter(int page_index) {
    for (int i = 0; i < WORKER_COUNT; i++)
        if (workers[i].is_busy && waited_pages[i] == page_index + 1)
            return true;
    return false;
}

// The key of a waiter depends on the mapping at the start of its wait, so that stays unchanged.
bool change_mapping(void) {
    int index = get_random(PAGE_COUNT), method = get_random(4);
    int protection =
        CHOOSE(PROT_READ | PROT_WRITE, PROT_READ | PROT_WRITE, PROT_READ | PROT_WRITE, PROT_NONE);
    int flags = CHOOSE(MAP_PRIVATE, MAP_SHARED) | MAP_ANONYMOUS;
    char *page = pages + index * PAGE_BYTES;
    if (has_futex_waiter(index))
        return false;
    log_text(" change_mapping %d method %d protection %d flags %#x", index, method, protection, flags);
    if (method == 0) {
        log_result(mprotect(page, PAGE_BYTES, protection));
    } else if (method == 1) {
        log_result(madvise(page, PAGE_BYTES, MADV_DONTNEED));
    } else {
        char *mapping;
        while ((mapping = mmap(method == 2 ? page : NULL, PAGE_BYTES, protection,
                               flags | (method == 2 ? MAP_FIXED : 0), -1, 0)) == MAP_FAILED)
            REQUIRE(is_injected_shortage(errno));
        if (mapping != page)
            REQUIRE(mremap(mapping, PAGE_BYTES, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, page) == page);
    }
    return true;
}

bool access_page(void) {
    sigjmp_buf target;
    int page_index = get_random(PAGE_COUNT);
    if (has_futex_waiter(page_index))
        return false;
    log_text(" toggle");
    volatile uint32_t *word = choose_word(page_index);
    fault_target = &target;
    int fault_code = sigsetjmp(target, true);
    if (fault_code)
        log_text(" = fault %d", fault_code);
    else
        log_result(*word ^= 1);
    fault_target = NULL;
    return true;
}

bool wait_on_futex(void) {
    int page_index = get_random(PAGE_COUNT);
    log_text(" futex_wait");
    uint32_t *word = choose_word(page_index);
    int command = CHOOSE(FUTEX_WAIT, FUTEX_WAIT_PRIVATE, FUTEX_WAIT_PRIVATE, FUTEX_WAIT_BITSET_PRIVATE);
    int expected = !get_random(4), bits = get_random(4);
    bool is_short = !can_block() || !get_random(4);
    // As an absolute time, the short timeout is in the past and the long one is far in the future.
    struct timespec timeout = {is_short ? 0 : INT32_MAX, 300000};
    bool has_timeout = is_short || get_random(2);
    log_text(" command %d expected %d bits %d timeout %d", command, expected, bits, has_timeout + is_short);
    waited_pages[self - workers] = page_index + 1;
    self->must_finish = is_short;
    log_result(syscall(SYS_futex, word, command, expected, has_timeout ? &timeout : NULL, NULL, bits));
    waited_pages[self - workers] = 0;
    return true;
}

bool wake_futex(void) {
    int page_index = get_random(PAGE_COUNT);
    if (!has_futex_waiter(page_index) && get_random(4))
        return false;
    log_text(" futex_wake");
    uint32_t *word = choose_word(page_index), *second_word = choose_word(page_index);
    int command = CHOOSE(FUTEX_WAKE, FUTEX_WAKE, FUTEX_WAKE_BITSET, FUTEX_CMP_REQUEUE, FUTEX_WAKE_OP);
    int last_argument =
        command == FUTEX_WAKE_OP ? FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0) : get_random(3);
    command |= CHOOSE(0, FUTEX_PRIVATE_FLAG, FUTEX_PRIVATE_FLAG);
    int count = CHOOSE(0, 1, 1, INT32_MAX);
    long second_count = CHOOSE(0, 1, INT32_MAX);
    log_text(" command %d counts %d %ld %#x", command, count, second_count, last_argument);
    log_result(syscall(SYS_futex, word, command, count, second_count, second_word, last_argument));
    return true;
}

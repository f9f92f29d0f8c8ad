// Executing a syscall site repeatedly changes neither the protection of its page nor the file behind a shared
// mapping, whether the program remapped the page before or after its first thread, or does so concurrently.
#include "check.h"

enum { PAGE_BYTES = 4096, CALL_COUNT = 20, SITE_BYTES = 8, SITE_COUNT = 300, SCRATCH_OFFSET = 4000 };
enum { PROT_RX = PROT_READ | PROT_EXEC, PROT_RWX = PROT_RX | PROT_WRITE };

// Defines a page that holds only `count` functions of SITE_BYTES each, which return getppid().
#define DEFINE_CODE_PAGE(name, count) \
    __asm__(".pushsection .text; .balign 4096; " #name ": .rept " #count \
            "; .cfi_startproc; mov $110, %eax; syscall; ret; " \
            ".cfi_endproc; .endr; .balign 4096; .popsection"); \
    extern char name[]

DEFINE_CODE_PAGE(early_writable_page, 1);
DEFINE_CODE_PAGE(early_execute_only_page, 1);
DEFINE_CODE_PAGE(early_shared_page, 1);
DEFINE_CODE_PAGE(writable_page, 1);
DEFINE_CODE_PAGE(execute_only_page, 1);
DEFINE_CODE_PAGE(shared_page, 1);
DEFINE_CODE_PAGE(remapped_page, 1);
DEFINE_CODE_PAGE(contended_page, 300);

static atomic_int is_stopping;

static void call_site(const char *address) {
    REQUIRE(((long (*)(void))address)() == getppid());
}

static void expect_protection_after_calls(const char *page, const char *expected, int line) {
    for (int i = 0; i < CALL_COUNT; i++)
        call_site(page);
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps != NULL);
    char text[512], permissions[5] = "";
    unsigned long start = 0, end = 0;
    while ((unsigned long)page >= end && fgets(text, sizeof text, maps))
        REQUIRE(sscanf(text, "%lx-%lx %4s", &start, &end, permissions) == 3);
    fclose(maps);
    if (strcmp(permissions, expected) != 0)
        fail_at_line(line, "the page at %p is %s, expected %s", (const void *)page, permissions, expected);
}
#define EXPECT_PROTECTION(page, expected) expect_protection_after_calls(page, expected, __LINE__)

static void replace_with_shared_copy(char *page, char *copy) {
    memcpy(copy, page, PAGE_BYTES);
    int fd = memfd_create("code", 0);
    REQUIRE(write(fd, copy, PAGE_BYTES) == PAGE_BYTES);
    REQUIRE(mmap(page, PAGE_BYTES, PROT_RWX, MAP_SHARED | MAP_FIXED, fd, 0) == page);
    close(fd);
}

static void replace_by_mremap(char *page) {
    char *copy = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(copy != MAP_FAILED);
    memcpy(copy, page, PAGE_BYTES);
    REQUIRE(mprotect(copy, PAGE_BYTES, PROT_RWX) == 0);
    REQUIRE(mremap(copy, PAGE_BYTES, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, page) == page);
}

// A store faults if anything else removes PROT_WRITE.
static void toggle_protection(long unused) {
    while (!is_stopping) {
        REQUIRE(mprotect(contended_page, PAGE_BYTES, PROT_RWX) == 0);
        for (int i = 0; i < 200; i++)
            ((volatile char *)contended_page)[SCRATCH_OFFSET] = 0;
        REQUIRE(mprotect(contended_page, PAGE_BYTES, PROT_RX) == 0);
    }
}

static void return_immediately(long unused) {}

int main(void) {
    static char early_copy[PAGE_BYTES], copy[PAGE_BYTES];
    if (mprotect(early_writable_page, PAGE_BYTES, PROT_RWX))
        return SKIP;
    REQUIRE(mprotect(early_execute_only_page, PAGE_BYTES, PROT_EXEC) == 0);
    replace_with_shared_copy(early_shared_page, early_copy);
    run_threads(1, return_immediately);
    REQUIRE(mprotect(writable_page, PAGE_BYTES, PROT_RWX) == 0);
    REQUIRE(mprotect(execute_only_page, PAGE_BYTES, PROT_EXEC) == 0);
    replace_with_shared_copy(shared_page, copy);
    REQUIRE(mprotect(shared_page, PAGE_BYTES, PROT_RWX) == 0);
    replace_by_mremap(remapped_page);

    EXPECT_PROTECTION(early_writable_page, "rwxp");
    EXPECT_PROTECTION(early_execute_only_page, "--xp");
    EXPECT_PROTECTION(early_shared_page, "rwxs");
    EXPECT_PROTECTION(writable_page, "rwxp");
    EXPECT_PROTECTION(execute_only_page, "--xp");
    EXPECT_PROTECTION(shared_page, "rwxs");
    EXPECT_PROTECTION(remapped_page, "rwxp");
    REQUIRE(!memcmp(early_shared_page, early_copy, PAGE_BYTES) && !memcmp(shared_page, copy, PAGE_BYTES));

    pthread_t thread = start_thread(toggle_protection, 0);
    for (int round = 0; round < CALL_COUNT; round++)
        for (size_t i = 0; i < SITE_COUNT; i++)
            call_site(contended_page + i * SITE_BYTES);
    is_stopping = 1;
    join_thread(thread);
    EXPECT_PROTECTION(contended_page, "r-xp");
}

// Patches executable code, and compares its behavior before and after.
#include "preload/patch/patch.h"
#include "preload/patch/elf_object.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

struct registers {
    uint64_t flags, r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, rax;
};

enum { ARITHMETIC_FLAGS = 0x8d5, TRAP_FLAG = 0x100, SET_MDWE = 65, MDWE_REFUSE_EXEC_GAIN = 1 };

#define SIMPLE_FIXTURES(X) \
    X(plain) \
    X(scratch_registers) \
    X(rip_relative) \
    X(red_zone) X(dead_padding) X(live_padding) X(branch_target) X(chained) X(cache_line_crossing)
#define DECLARE(name) extern char name[], name##_site[];
#define LIST(name) {#name, name, name##_site},

SIMPLE_FIXTURES(DECLARE)
DECLARE(indirect_branch)
DECLARE(unpatchable)
DECLARE(two_sites)
DECLARE(two_pages)
extern char two_sites_second_site[], many_sites[], many_sites_end[], libc_entry[], foreign_entry[];
void run_fixture(const char *fixture, struct registers *registers);

static const struct fixture {
    const char *name;
    const char *start;
    const char *site;
} fixtures[] = {SIMPLE_FIXTURES(LIST){0}};

static __thread volatile long slot;
__thread volatile long libc_entry_calls;
__thread volatile long foreign_entry_calls;
__thread const char *volatile entry_return_address;

// Returns the protection that the kernel reports for the page at `address`.
static int read_protection(uintptr_t address) {
    FILE *maps = fopen("/proc/self/maps", "r");
    const char *permissions = "----";
    char line[512];
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        if (strtoul(line, &rest, 16) <= address && address < strtoul(rest + 1, &rest, 16)) {
            permissions = rest + 1;
            break;
        }
    }
    fclose(maps);
    return (permissions[0] == 'r' ? PROT_READ : 0) | (permissions[1] == 'w' ? PROT_WRITE : 0) |
           (permissions[2] == 'x' ? PROT_EXEC : 0);
}

enum { RX = PROT_READ | PROT_EXEC, RWX = RX | PROT_WRITE, MAX_CHANGED_PAGES = 4 };

// A stub for the shims' record of code ranges. Every other page is RX.
static struct {
    uintptr_t address;
    int protection;
} changed_pages[MAX_CHANGED_PAGES];
static size_t changed_page_count;

static int get_protection(uintptr_t address) {
    for (size_t i = changed_page_count; i-- > 0;)
        if (address - changed_pages[i].address < PAGE_SIZE)
            return (changed_pages[i].protection & RX) == RX ? changed_pages[i].protection : PROT_NONE;
    return RX;
}

static void set_protection(const char *page, int protection) {
    cr_assert_lt(changed_page_count, MAX_CHANGED_PAGES);
    cr_assert_eq(mprotect((void *)page, PAGE_SIZE, protection), 0);
    changed_pages[changed_page_count].address = (uintptr_t)page;
    changed_pages[changed_page_count++].protection = protection;
}

static void assert_protection(const char *page, int expected) {
    int protection = read_protection((uintptr_t)page);
    cr_assert_eq(protection, expected, "protection is %d, expected %d", protection, expected);
}

static const char *start_patcher(void) {
    int32_t offset = (int32_t)((uintptr_t)&slot - (uintptr_t)__builtin_thread_pointer());
    const char *error_message = patch_start(&(struct patch_config){
        offset, (uintptr_t)libc_entry, (uintptr_t)foreign_entry, get_protection, NULL, NULL});
    return error_message || patch_check_libc_writable() == 0 ? error_message
                                                             : "patch_check_libc_writable failed";
}

static void set_up(void) {
    cr_assert_null(start_patcher());
}

TestSuite(patch, .init = set_up, .timeout = 60);

static struct registers run_with_flags(const char *fixture, uint64_t flags) {
    struct registers registers = {flags, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, SYS_getpid, 3, 2, 1};
    run_fixture(fixture, &registers);
    registers.rcx = registers.r11 = 0;
    registers.flags &= ARITHMETIC_FLAGS;
    return registers;
}

static bool are_registers_equal(struct registers a, struct registers b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

static long count_entry_calls(const char *fixture) {
    foreign_entry_calls = 0;
    slot = 1;
    run_with_flags(fixture, 0);
    slot = 0;
    return foreign_entry_calls;
}

static void patch_range(uintptr_t start, uintptr_t end) {
    for (uintptr_t site = start; (site = (uintptr_t)memmem((void *)site, end - site, "\x0f\x05", 2)); site++)
        patch_site(site);
}

Test(patch, keeps_registers_and_flags) {
    for (const struct fixture *fixture = fixtures; fixture->name; fixture++) {
        struct registers flags_clear = run_with_flags(fixture->start, 0);
        struct registers flags_set = run_with_flags(fixture->start, ARITHMETIC_FLAGS);
        patch_site((uintptr_t)fixture->site);
        for (slot = 0; slot < 2; slot++) {
            foreign_entry_calls = 0;
            cr_expect(are_registers_equal(run_with_flags(fixture->start, 0), flags_clear), "%s",
                      fixture->name);
            cr_expect(are_registers_equal(run_with_flags(fixture->start, ARITHMETIC_FLAGS), flags_set), "%s",
                      fixture->name);
            cr_expect_eq(foreign_entry_calls, 2 * slot, "%s", fixture->name);
        }
        slot = 0;
        cr_expect_eq(entry_return_address, fixture->site + 2, "%s", fixture->name);
    }
}

static volatile int steps_to_skip;

static void redirect_to_original_pc(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    if (patch_is_trampoline((uintptr_t)*pc) && steps_to_skip-- == 0)
        *pc = (greg_t)patch_original_pc((uintptr_t)*pc);
}

Test(patch, can_resume_at_the_original_pc_from_every_step) {
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = redirect_to_original_pc, .sa_flags = SA_SIGINFO},
              NULL);
    for (const struct fixture *fixture = fixtures; fixture->name; fixture++) {
        struct registers expected = run_with_flags(fixture->start, 0);
        patch_site((uintptr_t)fixture->site);
        for (slot = 0; slot < 2; slot++) {
            int step = 0;
            do {
                steps_to_skip = step++;
                cr_assert(are_registers_equal(run_with_flags(fixture->start, TRAP_FLAG), expected),
                          "%s, step %d", fixture->name, step);
            } while (steps_to_skip < 0);
            cr_expect_gt(step, 3, "%s", fixture->name);
        }
        slot = 0;
        cr_expect_not(patch_is_trampoline((uintptr_t)fixture->site));
    }
}

Test(patch, two_sites_share_a_function) {
    patch_site((uintptr_t)two_sites_site);
    cr_assert_eq(count_entry_calls(two_sites), 1);
    patch_site((uintptr_t)two_sites_second_site);
    cr_assert_eq(count_entry_calls(two_sites), 2);
}

Test(patch, repatches_a_site_that_an_indirect_branch_reaches) {
    struct registers expected = run_with_flags(indirect_branch, 0);
    patch_site((uintptr_t)indirect_branch_site);
    cr_assert(are_registers_equal(run_with_flags(indirect_branch, 0), expected));
    cr_assert_eq(count_entry_calls(indirect_branch), 0);
    for (int trap = 0; trap < 1000; trap++)
        patch_site((uintptr_t)indirect_branch_site);
    cr_assert(are_registers_equal(run_with_flags(indirect_branch, 0), expected));
    cr_assert_eq(count_entry_calls(indirect_branch), 1);
}

Test(patch, does_not_modify_an_unpatchable_site) {
    patch_site((uintptr_t)unpatchable_site);
    cr_assert_arr_eq(unpatchable, "\x89\xd0\x0f\x05\xc3", 5);
}

Test(patch, does_not_modify_generated_code) {
    char *page =
        mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, plain, 16);
    patch_site((uintptr_t)(page + (plain_site - plain)));
    cr_assert_arr_eq(page, plain, 16);
}

static void write_code(const char *page, const void *bytes, size_t size) {
    set_protection(page, RWX);
    memcpy((void *)page, bytes, size);
}

Test(patch, keeps_a_site_record_until_it_is_invalidated) {
    char original[16];
    memcpy(original, plain, sizeof original);
    patch_site((uintptr_t)plain_site);
    write_code(plain, original, sizeof original);

    patch_invalidate_range((uintptr_t)plain + PAGE_SIZE, PAGE_SIZE);
    patch_site((uintptr_t)plain_site);
    cr_assert_eq(count_entry_calls(plain), 0);
    patch_invalidate_range((uintptr_t)plain, 1);
    patch_site((uintptr_t)plain_site);
    cr_assert_eq(count_entry_calls(plain), 1);
}

Test(patch, patches_a_site_at_the_trap_threshold) {
    for (int trap_count = 1; trap_count <= PATCH_TRAP_THRESHOLD; trap_count++) {
        patch_handle_trap((uintptr_t)plain_site);
        cr_assert_eq(count_entry_calls(plain), trap_count == PATCH_TRAP_THRESHOLD, "after %d traps",
                     trap_count);
    }
}

Test(patch, does_not_block_while_paused) {
    patch_pause();
    patch_site((uintptr_t)plain_site);
    patch_resume();
    cr_assert_eq(count_entry_calls(plain), 0);
    patch_site((uintptr_t)plain_site);
    cr_assert_eq(count_entry_calls(plain), 1);
}

Test(patch, works_in_a_fork_child) {
    pid_t child = fork();
    if (child == 0) {
        const char *error_message = start_patcher();
        patch_site((uintptr_t)plain_site);
        _exit(error_message || count_entry_calls(plain) != 1);
    }
    int status;
    waitpid(child, &status, 0);
    cr_assert_eq(status, 0);
}

Test(patch, fails_when_code_cannot_be_made_writable) {
    if (prctl(SET_MDWE, MDWE_REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
        cr_skip_test("needs Linux 6.3");
    patch_site((uintptr_t)plain_site);
    cr_assert_eq(count_entry_calls(plain), 0);
    cr_assert_not_null(start_patcher());
}

Test(patch, leaves_no_writable_code_and_maps_below_the_heap) {
    patch_site((uintptr_t)chained_site);
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; fgets(line, sizeof line, maps);)
        cr_expect_null(strstr(line, " rwx"), "%s", line);
    fclose(maps);

    // The jump follows an endbr64. Its target must be below the program, since the heap grows above it.
    int32_t displacement;
    patch_site((uintptr_t)plain_site);
    memcpy(&displacement, plain + 5, sizeof displacement);
    cr_assert_lt(displacement, 0);
}

Test(patch, keeps_a_writable_page_writable) {
    set_protection(plain, RWX);
    patch_site((uintptr_t)plain_site);
    cr_assert_eq(count_entry_calls(plain), 1);
    assert_protection(plain, RWX);
}

Test(patch, skips_an_execute_only_page) {
    set_protection(plain, PROT_EXEC);
    patch_site((uintptr_t)plain_site);
    cr_assert_eq(count_entry_calls(plain), 0);
    assert_protection(plain, PROT_EXEC);
}

static void check_two_pages(int first_protection, int second_protection, long expected_entry_calls) {
    set_protection(two_pages, first_protection);
    set_protection(two_pages + PAGE_SIZE, second_protection);
    patch_site((uintptr_t)two_pages_site);
    cr_assert_eq(count_entry_calls(two_pages), expected_entry_calls);
    assert_protection(two_pages, first_protection);
    assert_protection(two_pages + PAGE_SIZE, second_protection);
}

Test(patch, keeps_only_the_first_page_writable) {
    check_two_pages(RWX, RX, 1);
}

Test(patch, keeps_only_the_second_page_writable) {
    check_two_pages(RX, RWX, 1);
}

Test(patch, skips_a_function_that_is_partly_execute_only) {
    check_two_pages(RX, PROT_EXEC, 0);
}

Test(patch, keeps_the_protection_key_and_the_access_rights) {
    int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    if (key < 0)
        cr_skip_test("needs protection keys");
    cr_assert_eq(pkey_mprotect(plain, PAGE_SIZE, RX, key), 0);
    patch_site((uintptr_t)plain_site);
    cr_assert_eq(count_entry_calls(plain), 1);
    assert_protection(plain, RX);
    cr_assert_eq(pkey_get(key), PKEY_DISABLE_ACCESS);

    // The kernel applies the key to its own reads of the page.
    int pipe_fds[2];
    cr_assert_eq(pipe(pipe_fds), 0);
    cr_assert_eq(write(pipe_fds[1], plain, 1), -1);
    cr_assert_eq(errno, EFAULT);
}

Test(patch, keeps_the_protection_of_libc_at_start_up) {
    struct elf_object libc;
    cr_assert(elf_find_object((uintptr_t)gnu_get_libc_version(), &libc));
    const char *page = (const char *)(elf_find_any_function(&libc) & PAGE_MASK);
    set_protection(page, RWX);
    cr_assert_null(start_patcher());
    assert_protection(page, RWX);
}

static atomic_bool should_stop;
static atomic_long iteration_count;

static void *run_many_sites(void *expected) {
    while (!should_stop) {
        slot = iteration_count++ % 2;
        if (!are_registers_equal(run_with_flags(many_sites, 0), *(struct registers *)expected))
            abort();
    }
    slot = 0;
    return NULL;
}

Test(patch, patches_while_threads_run_the_sites) {
    struct registers expected = run_with_flags(many_sites, 0);
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, run_many_sites, &expected);
    while (iteration_count < 10)
        sched_yield();
    patch_range((uintptr_t)many_sites, (uintptr_t)many_sites_end);
    should_stop = true;
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    cr_assert_eq(count_entry_calls(many_sites), 301, "%ld", foreign_entry_calls);
}

// Changes the protection of a page as the mprotect shim does.
static void set_protection_while_paused(const char *page, int protection) {
    patch_pause();
    changed_page_count = 0;
    set_protection(page, protection);
    patch_resume();
}

// Dies of SIGSEGV if the patcher undoes a change to RWX.
static void *toggle_protection(void *unused) {
    for (; !should_stop; iteration_count++) {
        set_protection_while_paused(many_sites, RWX);
        sched_yield();
        __asm__ volatile("lock orb $0, %0" : "+m"(many_sites[0]));
        set_protection_while_paused(many_sites, RX);
        sched_yield();
    }
    return unused;
}

Test(patch, keeps_a_concurrent_change_of_protection) {
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, toggle_protection, NULL), 0);
    while (iteration_count == 0)
        sched_yield();
    // A site is skipped while the patcher is paused.
    while (count_entry_calls(many_sites) < 301) {
        patch_range((uintptr_t)many_sites, (uintptr_t)many_sites_end);
        sched_yield();
    }
    should_stop = true;
    pthread_join(thread, NULL);
    assert_protection(many_sites, RX);
}

static void *sleep_forever(void *unused) {
    for (;;)
        pause();
    return unused;
}

Test(patch, libc_works_with_every_site_patched) {
    struct elf_object libc;
    struct segment code_segment;
    cr_assert(elf_find_object((uintptr_t)gnu_get_libc_version(), &libc));
    cr_assert(elf_find_segment(&libc, elf_find_any_function(&libc), &code_segment));
    patch_range(code_segment.start, code_segment.end);

    slot = 1;
    getppid();
    usleep(1);
    syscall(SYS_gettid);
    slot = 0;
    cr_assert_eq(libc_entry_calls, 3);
    cr_assert_eq(foreign_entry_calls, 0);

    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, sleep_forever, NULL);
    cr_assert_eq(system("true"), 0);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    cr_assert_eq(result, PTHREAD_CANCELED);
}

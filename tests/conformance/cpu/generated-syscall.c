// Code generated at run time can make blocking and nonblocking syscalls, and can be moved or rewritten
// afterwards. An immediate operand that contains the syscall opcode keeps its value.
#include "check.h"

typedef long syscall_stub(long, void *, long);
enum { PAGE_BYTES = 4096 };
static int release_pipe[2];

static syscall_stub *install_code(char *page, const void *code) {
    REQUIRE(mprotect(page, PAGE_BYTES, PROT_READ | PROT_WRITE) == 0);
    memcpy(page, code, 16);
    REQUIRE(mprotect(page, PAGE_BYTES, PROT_READ | PROT_EXEC) == 0);
    return (syscall_stub *)page;
}

static syscall_stub *generate_stub(char *page, int number) {
    unsigned char code[16] = {0xb8, number, 0, 0, 0, 0x0f, 0x05, 0xc3}; // mov $number, %eax; syscall; ret
    return install_code(page, code);
}

static void run_worker(long id) {
    char *page = mmap(NULL, 2 * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), byte = 0;
    REQUIRE(page != MAP_FAILED);
    syscall_stub *gettid_stub = generate_stub(page, SYS_gettid);
    for (int i = 0; i < 200; i++)
        CHECK(gettid_stub(0, NULL, 0) == gettid(), "the generated gettid differs from libc's");
    syscall_stub *moved_stub = install_code(page + PAGE_BYTES, page);
    long n = generate_stub(page, SYS_read)(release_pipe[0], &byte, 1);
    CHECK(n == 1 && byte == 'x', "generated read returned %ld", n);
    CHECK(moved_stub(0, NULL, 0) == gettid(), "moved code returned the wrong thread id");
    munmap(page, 2 * PAGE_BYTES);
}

int main(void) {
    pthread_t threads[MAX_THREADS];
    REQUIRE(pipe(release_pipe) == 0);
    start_threads(threads, get_thread_count(), run_worker);
    sleep_ms(50);
    for (int i = 0; i < get_thread_count(); i++)
        write_byte(release_pipe[1], 'x');
    join_threads(threads, get_thread_count());

    unsigned long constant;
    volatile unsigned long high = 0xc3050f00, low = 0x000027b8;
    __asm__ volatile("movabs $0xc3050f00000027b8, %0" : "=r"(constant));
    CHECK(constant == (high << 32 | low), "a constant in the code became %#lx", constant);
}

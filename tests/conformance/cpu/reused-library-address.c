// Code that is mapped at the address of an unloaded shared object's inline syscall makes its own syscall
// correctly. The case is skipped if another mapping takes that address in every round.
#ifdef PLUGIN
#include <sys/syscall.h>

long inline_read(long fd) {
    char byte = 0;
    long result = SYS_read;
    __asm__ volatile("syscall" : "+a"(result) : "D"(fd), "S"(&byte), "d"(1L) : "rcx", "r11", "memory");
    return result == 1 ? byte : result;
}
#else
#include "calls.h"
#include <dlfcn.h>
#include <stdint.h>

enum { PAGE_BYTES = 4096, ROUND_COUNT = 4, CALL_COUNT = 50 };

// Runs "mov $SYS_getppid, %eax; syscall; ret" at address. Returns 0 if that page is already mapped.
static int run_replacement_code(char *address) {
    static const unsigned char code[] = {0xb8, SYS_getppid, 0, 0, 0, 0x0f, 0x05, 0xc3};
    char *page = address - (uintptr_t)address % PAGE_BYTES;
    if (mmap(page, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != page) {
        REQUIRE(errno == EEXIST);
        return 0;
    }
    memcpy(address, code, sizeof code);
    for (int i = 0; i < CALL_COUNT; i++)
        REQUIRE(((long (*)(void))address)() == getppid());
    REQUIRE(munmap(page, PAGE_BYTES) == 0);
    return 1;
}

int main(int argc, char **argv) {
    int fds[2], replaced_count = 0;
    REQUIRE(argc == 2 && pipe(fds) == 0);
    start_idle_thread();
    for (int round = 0; round < ROUND_COUNT; round++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        CHECK(library, "%s", dlerror());
        long (*inline_read)(long) = (long (*)(long))dlsym(library, "inline_read");
        for (int i = 0; i < CALL_COUNT; i++) {
            write_byte(fds[1], (char)i);
            REQUIRE(inline_read(fds[0]) == i);
        }
        REQUIRE(dlclose(library) == 0);
        replaced_count += run_replacement_code((char *)inline_read);
    }
    return replaced_count ? 0 : SKIP;
}
#endif

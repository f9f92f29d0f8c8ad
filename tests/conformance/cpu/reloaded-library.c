// An inline syscall in a shared object works after each of 8 dlclose and dlopen cycles.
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

int main(int argc, char **argv) {
    int fds[2];
    REQUIRE(argc == 2 && pipe(fds) == 0);
    start_idle_thread();
    for (int round = 0; round < 8; round++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        CHECK(library, "%s", dlerror());
        long (*inline_read)(long) = (long (*)(long))dlsym(library, "inline_read");
        for (char i = 0; i < 50; i++) {
            write_byte(fds[1], i);
            REQUIRE(inline_read(fds[0]) == i);
        }
        struct call *call = START_BLOCKED_CALL(inline_read, fds[0]);
        write_byte(fds[1], 'r');
        REQUIRE(FINISH_CALL(call) == 'r' && dlclose(library) == 0);
    }
}
#endif

// The first pthread_create calls none of these libc functions, which a program may interpose with wrappers
// that take a lock. Each wrapper here fails the case if it is called at that time.
#include "check.h"
#include <dlfcn.h>

static __thread volatile int is_creating_thread;

// The assembler name avoids a conflict with libc's declaration. Every argument fits a register.
#define INTERPOSE(name) \
    long wrap_##name(long a, long b, long c, long d, long e, long f) __asm__(#name); \
    long wrap_##name(long a, long b, long c, long d, long e, long f) { \
        if (is_creating_thread) { \
            is_creating_thread = 0; \
            FAIL("pthread_create called " #name); \
        } \
        long (*real_function)(long, long, long, long, long, long) = dlsym(RTLD_NEXT, #name); \
        return real_function(a, b, c, d, e, f); \
    }

INTERPOSE(dl_iterate_phdr)
INTERPOSE(dladdr)
INTERPOSE(dlerror)
INTERPOSE(getauxval)
INTERPOSE(getenv)
INTERPOSE(secure_getenv)
INTERPOSE(memchr)
INTERPOSE(mmap)
INTERPOSE(mprotect)
INTERPOSE(open)
INTERPOSE(sigaction)
INTERPOSE(strchr)

static void do_nothing(long id) {}

int main(void) {
    is_creating_thread = 1;
    pthread_t thread = start_thread(do_nothing, 0);
    is_creating_thread = 0;
    join_thread(thread);
}

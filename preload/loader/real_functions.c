#include "preload/loader/real_functions.h"
#include "preload/loader/libc_symbols.h"

STARTUP_DATA struct real_functions real_functions;
STARTUP_DATA void *(*real_dlsym)(void *handle, const char *name);
static STARTUP_DATA uintptr_t libc_syscall_function;

// Resolves all functions at load time, because a later dlsym would clear an error that the program has yet to
// read with dlerror. Flattening keeps the code that every process runs on adjacent pages.
__attribute__((constructor, flatten)) COLD void resolve_real_functions(void) {
    if (real_functions.dlopen) // the last to be resolved; a repetition could find redirected symbols
        return;
    __typeof__(dlvsym) *libc_dlvsym = (__typeof__(dlvsym) *)libc_symbols_find("dlvsym");
    real_dlsym = (__typeof__(real_dlsym))libc_dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    // A versioned look-up skips the wrappers of most other libraries.
    libc_syscall_function = (uintptr_t)libc_dlvsym(RTLD_NEXT, "syscall", "GLIBC_2.2.5");
#define RESOLVE(name) real_functions.name = (__typeof__(name) *)real_dlsym(RTLD_NEXT, #name);
    FOR_EACH_WRAPPED_FUNCTION(RESOLVE)
}

uintptr_t find_libc_syscall_function(void) {
    if (!libc_syscall_function)
        resolve_real_functions();
    return libc_syscall_function;
}

#include "preload/loader/wrap_lookups.h"

#include "preload/loader/condvar.h"
#include "preload/loader/glibc_rseq.h"
#include "preload/loader/libc_symbols.h"
#include "preload/loader/real_functions.h"
#include "preload/loader/wrap_locks.h"
#include "preload/loader/wrap_threads.h"

static void *get_thread_creator(void) {
    return (void *)create_thread;
}

// Some libraries, such as jemalloc, look up libc's pthread_create to bypass wrappers, and would create a
// native thread. There is no override if another wrapper follows goro's: it may be the caller, and would
// recurse.
static bool overrides_pthread_create(void *handle) {
    void *real_function = (void *)REAL(pthread_create);
    return real_function == libc_symbols_find("pthread_create") &&
           (handle == RTLD_NEXT || real_dlsym(handle, "pthread_create") == real_function);
}

// A sanitizer resolves strcmp through dlsym, so calling strcmp here would recurse.
void *prepare_dlsym(void *handle, const char *name) {
    if (!real_dlsym)
        resolve_real_functions();
    if (name && string_skip_prefix(name, "__rseq_"))
        glibc_rseq_record_lookup();
    if (!name || handle == RTLD_DEFAULT)
        return (void *)real_dlsym;
    if (handle != RTLD_NEXT && is_mutex_function(name))
        redirect_mutex_functions();
    if (handle == RTLD_NEXT &&
        (string_skip_prefix(name, "pthread_cond_") || string_skip_prefix(name, "cnd_")))
        condvar_disable();
    return string_equals(name, "pthread_create") && overrides_pthread_create(handle)
               ? (void *)get_thread_creator
               : (void *)real_dlsym;
}

// A versioned look-up skips goro's unversioned exports, whatever its handle.
void *prepare_dlvsym(void *handle, const char *name) {
    (void)handle;
    if (name && is_mutex_function(name))
        redirect_mutex_functions();
    return (void *)REAL(dlvsym);
}

void *prepare_dlopen(const char *path, int flags) {
    (void)path;
    if (flags & RTLD_DEEPBIND)
        redirect_mutex_functions();
    return (void *)REAL(dlopen);
}

// Another namespace has its own copy of libc.
void *prepare_dlmopen(void) {
    condvar_disable();
    return (void *)REAL(dlmopen);
}

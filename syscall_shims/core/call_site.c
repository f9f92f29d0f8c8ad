#include "syscall_shims/core/call_site.h"

enum { SYSCALL_FUNCTION_BYTES = 48 };

static uintptr_t syscall_function;

void call_site_init(uintptr_t address) {
    syscall_function = address;
}

bool call_site_is_libc(const struct thread *t) {
    return context_get_form(&t->g.context) == FORM_LIBC &&
           frame_get_pc(thread_get_frame(t)) - syscall_function > SYSCALL_FUNCTION_BYTES;
}

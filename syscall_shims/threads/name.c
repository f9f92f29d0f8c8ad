#include "syscall_shims/threads/name.h"

#include <string.h>
#include <sys/prctl.h>

#include "syscall_shims/core/handler.h"
#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/first_m_call.h"

long thread_name_copy_to_user(struct thread *t, long address) {
    return user_copy((void *)address, thread_get_name(t), THREAD_NAME_BYTES) ? 0 : -EFAULT;
}

bool thread_set_name(struct thread *t, struct thread *target, const char name[THREAD_NAME_BYTES]) {
    if (target != t)
        ASSERT_LOCK_HELD(&target->lock);
    struct thread_extra *extra = thread_ensure_extra(target);
    if (!extra)
        return false;
    memcpy(extra->name, name, sizeof extra->name);
    extra->has_name = true;
    // The kernel reports the first M's name as the name of the process.
    const long arg[6] = {PR_SET_NAME, (long)name};
    if (target == threads.main)
        forward_on_first_m(t, __NR_prctl, arg);
    else if (target == t && thread_is_on_locked_m(t))
        sys_call_array(__NR_prctl, arg);
    return true;
}

long thread_name_set_from_user(struct thread *t, long address) {
    char user_name[THREAD_NAME_BYTES];
    char name[THREAD_NAME_BYTES] = {0};
    if (!user_read_string(user_name, address, sizeof user_name))
        return -EFAULT;
    for (size_t i = 0; user_name[i]; i++)
        name[i] = user_name[i];
    return thread_set_name(t, t, name) ? 0 : -ENOMEM;
}

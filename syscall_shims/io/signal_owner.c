#include "syscall_shims/io/signal_owner.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/signals/mask.h"
#include "syscall_shims/threads/tid.h"

static long get_signal_owner(struct thread *t) {
    struct f_owner_ex owner = {0};
    long error = SYS(fcntl, get_syscall_args(t)[0], F_GETOWN_EX, &owner);
    owner.pid = tid_from_kernel_tid(owner.pid);
    return !error && !user_write(get_syscall_args(t)[2], &owner) ? -EFAULT : error;
}

static long set_signal_owner(struct thread *t, struct f_owner_ex owner) {
    sigio_note_owner();
    if (!thread_exists(owner.pid) || (owner.type != F_OWNER_TID && owner.pid == process_id))
        return forward_nonblocking(t);
    long tid = owner.pid;
    long error = tid_lock_and_translate(t, &tid, LOCK_OBSERVED);
    if (error)
        return error;
    if (owner.type == F_OWNER_TID)
        signal_start_mirroring_by_tid(t, owner.pid);
    owner.pid = (int)tid;
    return SYS(fcntl, get_syscall_args(t)[0], F_SETOWN_EX, &owner);
}

long fcntl_access_signal_owner(struct thread *t) {
    const long *arg = get_syscall_args(t);
    if ((int)arg[1] == F_GETOWN_EX)
        return get_signal_owner(t);
    if ((int)arg[1] == F_GETOWN) {
        long owner_id = forward_nonblocking(t); // negative for a process group
        return owner_id > 0 ? tid_from_kernel_tid((int)owner_id) : owner_id;
    }
    struct f_owner_ex owner = {F_OWNER_PID, (int)arg[2]};
    if ((int)arg[1] == F_SETOWN_EX && !user_read(&owner, arg[2]))
        return -EFAULT;
    return set_signal_owner(t, owner);
}

long ioctl_access_signal_owner(struct thread *t) {
    uint32_t *address = (uint32_t *)get_syscall_args(t)[2];
    unsigned request = (unsigned)get_syscall_args(t)[1];
    uint32_t id;
    bool is_query = request == FIOGETOWN || request == SIOCGPGRP;
    if (!is_query)
        sigio_note_owner();
    long error = forward_may_block(t);
    if (is_query) {
        if (!error && user_load32(address, &id))
            user_store32(address, (uint32_t)tid_from_kernel_tid((int)id));
        return error;
    }
    // Only a socket looks the id up, and it knows no virtual tid.
    return error == -ESRCH && user_load32(address, &id)
               ? set_signal_owner(t, (struct f_owner_ex){F_OWNER_PID, (int)id})
               : error;
}

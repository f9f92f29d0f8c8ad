#include "syscall_shims/process/mounts.h"

#include "syscall_shims/forward/forward.h"
#include "syscall_shims/procfs/procfs.h"
#include "syscall_shims/signals/main_thread.h"

long shim_change_root(struct thread *t) {
    main_thread_keep_status_open(true);
    return forward_may_block(t);
}

// The source of a bind mount may be a thread's namespace file.
long shim_mount(struct thread *t) {
    main_thread_keep_status_open(false);
    return shim_translate_path(t);
}

// sysmon may have had a file open during the first attempt. It is paused only for the second, because an
// unmount that succeeds can take long.
long shim_umount(struct thread *t) {
    long result = shim_mount(t);
    if (result == -EBUSY) {
        main_thread_pause_polling();
        result = forward_may_block(t);
        main_thread_resume_polling();
    }
    return result;
}

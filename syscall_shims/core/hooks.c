#include "syscall_shims/core/hooks.h"

struct shims_hooks shims_hooks;
STARTUP_DATA bool shims_are_running;

void process_exit(int status) {
    shims_hooks.before_exit();
    for (;;)
        SYS(exit_group, status);
}

#include "syscall_shims/io/terminal.h"

#include <asm/termbits.h>
#include <sys/ioctl.h>

#include "syscall_shims/forward/forward.h"
#include "syscall_shims/seccomp/filter_state.h"
#include "syscall_shims/signals/actions.h"

struct terminal_read_limits terminal_get_read_limits(int fd) {
    struct termios settings = {0};
    if (!seccomp_is_in_use) // the filter may forbid TCGETS
        SYS(ioctl, fd, TCGETS, &settings);
    return settings.c_lflag & ICANON
               ? (struct terminal_read_limits){0}
               : (struct terminal_read_limits){settings.c_cc[VMIN], settings.c_cc[VTIME] * (SECOND / 10)};
}

bool terminal_forward_once(struct thread *t, long number, const long arg[6], long *result) {
    uint64_t unblocked = (SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU)) & ~t->blocked_signals;
    uint64_t saved_mask = unblocked ? signal_set_kernel_mask(SIG_UNBLOCK, unblocked) : 0;
    bool is_final = forward_syscall_once(t, CALL_MAY_BLOCK, number, arg, result);
    if (unblocked)
        signal_set_kernel_mask(SIG_SETMASK, saved_mask);
    return is_final;
}

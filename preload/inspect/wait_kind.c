#include "preload/inspect/wait_kind.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

static bool takes_descriptor_first(long number) {
    static const long syscalls[] = {
        SYS_read,           SYS_readv,        SYS_pread64,         SYS_preadv,
        SYS_preadv2,        SYS_write,        SYS_writev,          SYS_pwrite64,
        SYS_pwritev,        SYS_pwritev2,     SYS_recvfrom,        SYS_recvmsg,
        SYS_recvmmsg,       SYS_sendto,       SYS_sendmsg,         SYS_sendmmsg,
        SYS_sendfile,       SYS_accept,       SYS_accept4,         SYS_connect,
        SYS_flock,          SYS_fcntl,        SYS_ioctl,           SYS_fsync,
        SYS_fdatasync,      SYS_epoll_wait,   SYS_epoll_pwait,     SYS_epoll_pwait2,
        SYS_io_uring_enter, SYS_mq_timedsend, SYS_mq_timedreceive, SYS_close,
    };
    for (size_t i = 0; i < ARRAY_SIZE(syscalls); i++)
        if (syscalls[i] == number)
            return true;
    return false;
}

// True for priority-inheritance and robust mutexes.
static bool has_owner_in_word(const long arg[6]) {
    long operation = arg[1] & FUTEX_CMD_MASK;
    return operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2 || (uint32_t)arg[2] & FUTEX_WAITERS;
}

// glibc's mutexes wait with an expected value of 2, and pthread_join with the tid of the joined thread.
static enum wait_kind classify_futex(const long arg[6]) {
    enum { CONTENDED = 2 };
    if (has_owner_in_word(arg) || (uint32_t)arg[2] == CONTENDED)
        return WAIT_MUTEX;
    return arg[1] & FUTEX_PRIVATE_FLAG ? WAIT_FUTEX : WAIT_THREAD_EXIT;
}

enum wait_kind wait_classify(long number, const long arg[6]) {
    if (number == SYS_futex)
        return classify_futex(arg);
    if (number == SYS_poll || number == SYS_ppoll)
        return WAIT_DESCRIPTORS;
    return takes_descriptor_first(number) ? WAIT_DESCRIPTOR : WAIT_SYSCALL;
}

struct wait_summary wait_summarize(struct frame *frame) {
    const long *arg = frame_get_arguments(frame);
    long number = frame_get_syscall_number(frame);
    enum wait_kind kind = wait_classify(number, arg);
    if (kind == WAIT_THREAD_EXIT && (int)arg[2] < MIN_VIRTUAL_TID)
        kind = WAIT_FUTEX;
    return (struct wait_summary){(uintptr_t)arg[0], (int32_t)number, kind};
}

uintptr_t wait_get_owner_address(const long arg[6]) {
    return (uintptr_t)arg[0] + (has_owner_in_word(arg) ? 0 : offsetof(pthread_mutex_t, __data.__owner));
}

struct syscall_name wait_get_name(enum wait_kind kind, long number) {
    if (kind == WAIT_MUTEX)
        return (struct syscall_name){"mutex"};
    return kind == WAIT_THREAD_EXIT ? (struct syscall_name){"join"} : get_syscall_name(number);
}

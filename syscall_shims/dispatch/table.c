#include "syscall_shims/dispatch/table.h"

#include "syscall_shims/dispatch/private_calls.h"
#include "syscall_shims/fd/close_dup.h"
#include "syscall_shims/fd/create.h"
#include "syscall_shims/forward/forward.h"
#include "syscall_shims/forward/locked_call.h"
#include "syscall_shims/futex/futex.h"
#include "syscall_shims/futex/futex2.h"
#include "syscall_shims/futex/robust.h"
#include "syscall_shims/io/accept.h"
#include "syscall_shims/io/connect.h"
#include "syscall_shims/io/epoll.h"
#include "syscall_shims/io/fcntl.h"
#include "syscall_shims/io/file_locks.h"
#include "syscall_shims/io/file_watch.h"
#include "syscall_shims/io/io_uring.h"
#include "syscall_shims/io/ioctl.h"
#include "syscall_shims/io/message_batch.h"
#include "syscall_shims/io/message_queue.h"
#include "syscall_shims/io/poll.h"
#include "syscall_shims/io/read_write.h"
#include "syscall_shims/io/select.h"
#include "syscall_shims/io/setsockopt.h"
#include "syscall_shims/io/splice.h"
#include "syscall_shims/io/unix_writer.h"
#include "syscall_shims/memory/mappings.h"
#include "syscall_shims/process/clone.h"
#include "syscall_shims/process/credentials.h"
#include "syscall_shims/process/exec_exit.h"
#include "syscall_shims/process/kernel_state.h"
#include "syscall_shims/process/mounts.h"
#include "syscall_shims/process/prctl.h"
#include "syscall_shims/process/rlimit.h"
#include "syscall_shims/process/seccomp.h"
#include "syscall_shims/process/unshare.h"
#include "syscall_shims/process/wait.h"
#include "syscall_shims/procfs/procfs.h"
#include "syscall_shims/signal_calls/kill.h"
#include "syscall_shims/signal_calls/posix_timers.h"
#include "syscall_shims/signal_calls/sigaction.h"
#include "syscall_shims/signal_calls/sigprocmask.h"
#include "syscall_shims/signal_calls/sigwait.h"
#include "syscall_shims/signals/alt_stack.h"
#include "syscall_shims/signals/deliver.h"
#include "syscall_shims/threads/clone_exit.h"
#include "syscall_shims/threads/cpu_clock.h"
#include "syscall_shims/threads/memory_policy.h"
#include "syscall_shims/threads/rseq.h"
#include "syscall_shims/threads/scheduling.h"
#include "syscall_shims/threads/sleep.h"
#include "syscall_shims/threads/tid.h"

#define FD_ARG(index) (1 << (index))

// Newer than the oldest headers that goro builds with.
enum {
    NR_CACHESTAT = 451,
    NR_FCHMODAT2,
    NR_MAP_SHADOW_STACK,
    NR_FUTEX_WAKE,
    NR_FUTEX_WAIT,
    NR_FUTEX_REQUEUE,
    NR_STATMOUNT,
    NR_LISTMOUNT,
    NR_LSM_GET_SELF_ATTR,
    NR_LSM_SET_SELF_ATTR,
    NR_LSM_LIST_MODULES,
    NR_MSEAL,
    NR_SETXATTRAT,
    NR_GETXATTRAT,
    NR_LISTXATTRAT,
    NR_REMOVEXATTRAT,
    NR_OPEN_TREE_ATTR,
    NR_FILE_GETATTR,
    NR_FILE_SETATTR,
    NR_LISTNS,
    NR_RSEQ_SLICE_YIELD,
};

// A syscall without a row may change per-thread kernel state, so its thread is locked if it succeeds.
static const struct syscall_policy policies[] = {
    // Threads
    [__NR_clone] = {shim_clone},
    [__NR_clone3] = {shim_clone},
    [__NR_fork] = {shim_clone},
    [__NR_vfork] = {shim_clone},
    [__NR_exit] = {shim_exit},
    [__NR_getpid] = {shim_getpid},
    [__NR_gettid] = {shim_gettid},
    [__NR_set_tid_address] = {shim_set_tid_address},
    [__NR_set_robust_list] = {shim_set_robust_list},
    [__NR_get_robust_list] = {shim_get_robust_list},
    [__NR_rseq] = {shim_rseq},
    [__NR_sched_yield] = {shim_sched_yield},
    [__NR_nanosleep] = {shim_nanosleep},
    [__NR_clock_nanosleep] = {shim_clock_nanosleep},
    [__NR_clock_gettime] = {shim_clock_gettime},
    [__NR_clock_getres] = {shim_clock_getres},
    [__NR_getrusage] = {shim_getrusage},

    // Futexes
    [__NR_futex] = {shim_futex},
    [__NR_futex_waitv] = {shim_futex_waitv},
    [NR_FUTEX_WAKE] = {shim_futex2_wake},
    [NR_FUTEX_WAIT] = {shim_futex2_wait},
    [NR_FUTEX_REQUEUE] = {shim_futex2_requeue},

    // Syscalls that take a tid
    [__NR_sched_getaffinity] = {shim_get_scheduling},
    [__NR_sched_getparam] = {shim_get_scheduling},
    [__NR_sched_getscheduler] = {shim_get_scheduling},
    [__NR_sched_getattr] = {shim_get_scheduling},
    [__NR_sched_rr_get_interval] = {shim_get_scheduling},
    [__NR_getpriority] = {shim_get_scheduling},
    [__NR_ioprio_get] = {shim_get_scheduling},
    [__NR_sched_setaffinity] = {shim_set_scheduling},
    [__NR_sched_setparam] = {shim_set_scheduling},
    [__NR_sched_setscheduler] = {shim_set_scheduling},
    [__NR_sched_setattr] = {shim_set_scheduling},
    [__NR_setpriority] = {shim_set_scheduling},
    [__NR_ioprio_set] = {shim_set_scheduling},
    [__NR_getpgid] = {shim_translate_pid_arg},
    [__NR_setpgid] = {shim_translate_pid_arg},
    [__NR_getsid] = {shim_translate_pid_arg},
    [__NR_process_vm_readv] = {shim_translate_pid_arg},
    [__NR_process_vm_writev] = {shim_translate_pid_arg},
    [__NR_migrate_pages] = {shim_translate_pid_arg},
    [__NR_move_pages] = {shim_translate_pid_arg},
    [__NR_kcmp] = {shim_kcmp},
    [__NR_capget] = {shim_capget},
    [__NR_pidfd_open] = {shim_pidfd_open},
    [__NR_perf_event_open] = {shim_perf_event_open, FD_ARG(3)},

    // Signals
    [__NR_rt_sigaction] = {shim_rt_sigaction},
    [__NR_rt_sigprocmask] = {shim_rt_sigprocmask},
    [__NR_rt_sigreturn] = {shim_rt_sigreturn},
    [__NR_rt_sigpending] = {shim_rt_sigpending},
    [__NR_rt_sigsuspend] = {shim_rt_sigsuspend},
    [__NR_rt_sigtimedwait] = {shim_rt_sigtimedwait},
    [__NR_pause] = {shim_pause},
    [__NR_sigaltstack] = {shim_sigaltstack},
    [__NR_kill] = {shim_kill},
    [__NR_tkill] = {shim_tkill},
    [__NR_tgkill] = {shim_tgkill},
    [__NR_rt_tgsigqueueinfo] = {shim_rt_tgsigqueueinfo},
    [__NR_timer_create] = {shim_timer_create},
    [__NR_timer_settime] = {shim_timer_settime},
    [__NR_timer_gettime] = {shim_timer_gettime},
    [__NR_timer_getoverrun] = {shim_timer_getoverrun},
    [__NR_timer_delete] = {shim_timer_delete},
    [__NR_rt_sigqueueinfo] = {shim_kill},
    [__NR_pidfd_send_signal] = {shim_pidfd_send_signal, FD_ARG(0)},

    // Transfers and waits on descriptors
    [__NR_read] = {shim_read_write, FD_ARG(0)},
    [__NR_write] = {shim_read_write, FD_ARG(0)},
    [__NR_readv] = {shim_read_write, FD_ARG(0)},
    [__NR_writev] = {shim_read_write, FD_ARG(0)},
    [__NR_pread64] = {shim_read_write, FD_ARG(0)},
    [__NR_preadv] = {shim_read_write, FD_ARG(0)},
    [__NR_preadv2] = {shim_read_write, FD_ARG(0)},
    [__NR_pwritev2] = {shim_read_write, FD_ARG(0)},
    [__NR_recvfrom] = {shim_read_write, FD_ARG(0)},
    [__NR_sendto] = {shim_read_write, FD_ARG(0)},
    [__NR_recvmsg] = {shim_read_write, FD_ARG(0)},
    [__NR_sendmsg] = {shim_read_write, FD_ARG(0)},
    [__NR_accept] = {shim_accept, FD_ARG(0)},
    [__NR_accept4] = {shim_accept, FD_ARG(0)},
    [__NR_poll] = {shim_poll},
    [__NR_ppoll] = {shim_poll},
    [__NR_select] = {shim_select},
    [__NR_pselect6] = {shim_select},
    [__NR_epoll_wait] = {shim_epoll_wait, FD_ARG(0)},
    [__NR_epoll_pwait] = {shim_epoll_wait, FD_ARG(0)},
    [__NR_epoll_pwait2] = {shim_epoll_wait, FD_ARG(0)},
    [__NR_epoll_ctl] = {shim_epoll_ctl, FD_ARG(0) | FD_ARG(2)},
    [__NR_shutdown] = {shim_shutdown, FD_ARG(0)},
    [__NR_recvmmsg] = {shim_recvmmsg, FD_ARG(0)},
    [__NR_io_pgetevents] = {shim_io_pgetevents},
    [__NR_flock] = {shim_flock, FD_ARG(0)},
    [__NR_sendfile] = {shim_splice, FD_ARG(0) | FD_ARG(1)},
    [__NR_tee] = {shim_splice, FD_ARG(0) | FD_ARG(1)},
    [__NR_splice] = {shim_splice, FD_ARG(0) | FD_ARG(2)},
    [__NR_vmsplice] = {shim_splice, FD_ARG(0)},
    [__NR_sendmmsg] = {shim_sendmmsg, FD_ARG(0)},
    [__NR_mq_timedsend] = {shim_message_queue_transfer, FD_ARG(0)},
    [__NR_mq_timedreceive] = {shim_message_queue_transfer, FD_ARG(0)},
    [__NR_connect] = {shim_connect, FD_ARG(0)},

    // Descriptor numbers
    [__NR_close] = {shim_close, FD_ARG(0)},
    [__NR_close_range] = {shim_close_range},
    [__NR_dup] = {shim_dup, FD_ARG(0)},
    [__NR_dup2] = {shim_dup2, FD_ARG(0)},
    [__NR_dup3] = {shim_dup2, FD_ARG(0)},
    [__NR_fcntl] = {shim_fcntl, FD_ARG(0)},
    [__NR_ioctl] = {shim_ioctl, FD_ARG(0)},
    [__NR_inotify_add_watch] = {shim_add_file_watch, FD_ARG(0)},
    [__NR_fanotify_mark] = {shim_add_file_watch, FD_ARG(0)},
    [__NR_setsockopt] = {shim_setsockopt, FD_ARG(0)},
    [__NR_socket] = {shim_socket},
    [__NR_socketpair] = {shim_socketpair},
    [__NR_pipe] = {shim_pipe},
    [__NR_pipe2] = {shim_pipe},
    [__NR_setrlimit] = {shim_setrlimit},
    [__NR_prlimit64] = {shim_setrlimit},
    [__NR_signalfd] = {shim_signalfd, FD_ARG(0)},
    [__NR_signalfd4] = {shim_signalfd, FD_ARG(0)},
    [__NR_open] = {shim_open},
    [__NR_creat] = {shim_open},
    [__NR_epoll_create] = {shim_create_fd},
    [__NR_epoll_create1] = {shim_create_fd},
    [__NR_eventfd] = {shim_create_fd},
    [__NR_eventfd2] = {shim_create_fd},
    [__NR_timerfd_create] = {shim_create_fd},
    [__NR_inotify_init] = {shim_create_fd},
    [__NR_inotify_init1] = {shim_create_fd},
    [__NR_fanotify_init] = {shim_create_fd},
    [__NR_memfd_create] = {shim_create_fd},
    [__NR_memfd_secret] = {shim_create_fd},
    [__NR_userfaultfd] = {shim_create_fd},
    [__NR_mq_open] = {shim_create_fd},
    [__NR_fsopen] = {shim_create_fd},
    [__NR_openat] = {shim_open, FD_ARG(0)},
    [__NR_openat2] = {shim_open, FD_ARG(0)},
    [__NR_open_by_handle_at] = {shim_create_fd, FD_ARG(0)},
    [__NR_open_tree] = {shim_create_fd, FD_ARG(0)},
    [__NR_fspick] = {shim_create_fd, FD_ARG(0)},
    [__NR_fsmount] = {shim_create_fd, FD_ARG(0)},
    [__NR_pidfd_getfd] = {shim_create_fd, FD_ARG(0)},

    // Forwarded, unless the path or descriptor is in /proc
    [__NR_stat] = {shim_stat},
    [__NR_lstat] = {shim_stat},
    [__NR_fstat] = {shim_stat, FD_ARG(0)},
    [__NR_newfstatat] = {shim_stat, FD_ARG(0)},
    [__NR_statx] = {shim_stat, FD_ARG(0)},
    [__NR_readlink] = {shim_readlink},
    [__NR_readlinkat] = {shim_readlink, FD_ARG(0)},
    [__NR_getdents] = {shim_getdents, FD_ARG(0)},
    [__NR_getdents64] = {shim_getdents, FD_ARG(0)},
    [__NR_lseek] = {shim_lseek, FD_ARG(0)},
    [__NR_access] = {shim_translate_path},
    [__NR_chdir] = {shim_translate_path},
    [__NR_statfs] = {shim_translate_path},
    [__NR_getxattr] = {shim_translate_path},
    [__NR_lgetxattr] = {shim_translate_path},
    [__NR_listxattr] = {shim_translate_path},
    [__NR_llistxattr] = {shim_translate_path},
    [__NR_faccessat] = {shim_translate_path_at, FD_ARG(0)},
    [__NR_faccessat2] = {shim_translate_path_at, FD_ARG(0)},

    // Memory
    [__NR_mmap] = {shim_mmap},
    [__NR_munmap] = {shim_munmap},
    [__NR_mprotect] = {shim_mprotect},
    [__NR_mremap] = {shim_mremap},
    [__NR_madvise] = {shim_madvise},
    [__NR_mlock] = {shim_mlock},
    [__NR_mlockall] = {shim_mlockall},
    [__NR_brk] = {shim_brk},
    [__NR_shmat] = {shim_shmat},
    [__NR_shmdt] = {shim_shmdt},
    [__NR_pkey_mprotect] = {shim_mprotect},
    [__NR_mlock2] = {shim_mlock},
    [__NR_mbind] = {shim_mlock},
    [NR_MSEAL] = {shim_mlock},

    // Processes
    [__NR_execve] = {shim_exec},
    [__NR_execveat] = {shim_exec, FD_ARG(0)},
    [__NR_exit_group] = {shim_exit_group},
    [__NR_wait4] = {shim_wait_child},
    [__NR_waitid] = {shim_wait_child},
    [__NR_chroot] = {shim_change_root},
    [__NR_pivot_root] = {shim_change_root},
    [__NR_mount] = {shim_mount},
    [__NR_umount2] = {shim_umount},

    // State that the kernel keeps per thread
    [__NR_setuid] = {shim_set_ids},
    [__NR_setgid] = {shim_set_ids},
    [__NR_setreuid] = {shim_set_ids},
    [__NR_setregid] = {shim_set_ids},
    [__NR_setresuid] = {shim_set_ids},
    [__NR_setresgid] = {shim_set_ids},
    [__NR_setgroups] = {shim_set_ids},
    [__NR_setfsuid] = {shim_set_fs_id},
    [__NR_setfsgid] = {shim_set_fs_id},
    [__NR_capset] = {shim_capset},
    [__NR_prctl] = {shim_prctl},
    [__NR_arch_prctl] = {shim_arch_prctl},
    [__NR_personality] = {shim_personality},
    [__NR_unshare] = {shim_unshare},
    [__NR_setns] = {shim_setns, FD_ARG(0)},
    [__NR_seccomp] = {shim_seccomp},
    [__NR_landlock_restrict_self] = {shim_landlock_restrict_self, FD_ARG(0)},
    [__NR_ptrace] = {shim_ptrace},
    [__NR_io_uring_setup] = {shim_io_uring_setup},
    [__NR_io_uring_enter] = {shim_io_uring_enter},
    [__NR_io_uring_register] = {shim_io_uring_register},
    [__NR_add_key] = {shim_keyring},
    [__NR_request_key] = {shim_keyring},
    [__NR_keyctl] = {shim_keyring},
    [__NR_set_mempolicy] = {shim_set_mempolicy},
    [__NR_set_thread_area] = {forward_and_lock},
    [__NR_iopl] = {forward_and_lock},
    [__NR_ioperm] = {forward_and_lock},
    [NR_LSM_SET_SELF_ATTR] = {forward_and_lock},

    // Forwarded: these usually block
    [__NR_sync] = {forward_blocking},
    [__NR_syncfs] = {forward_blocking, FD_ARG(0)},

    // Forwarded: these may wait for another process
    [__NR_semop] = {forward_ipc},
    [__NR_semtimedop] = {forward_ipc},
    [__NR_msgsnd] = {forward_ipc},
    [__NR_msgrcv] = {forward_ipc},

    // Forwarded: these may block
    [__NR_pwrite64] = {forward_may_block, FD_ARG(0)},
    [__NR_pwritev] = {forward_may_block, FD_ARG(0)},
    [__NR_fstatfs] = {forward_may_block, FD_ARG(0)},
    [__NR_fsync] = {forward_may_block, FD_ARG(0)},
    [__NR_fdatasync] = {forward_may_block, FD_ARG(0)},
    [__NR_sync_file_range] = {forward_may_block, FD_ARG(0)},
    [__NR_ftruncate] = {forward_may_block, FD_ARG(0)},
    [__NR_fallocate] = {forward_may_block, FD_ARG(0)},
    [__NR_fadvise64] = {forward_may_block, FD_ARG(0)},
    [__NR_readahead] = {forward_may_block, FD_ARG(0)},
    [__NR_fchdir] = {forward_may_block, FD_ARG(0)},
    [__NR_fchmod] = {forward_may_block, FD_ARG(0)},
    [__NR_fchown] = {forward_may_block, FD_ARG(0)},
    [__NR_fsetxattr] = {forward_may_block, FD_ARG(0)},
    [__NR_fgetxattr] = {forward_may_block, FD_ARG(0)},
    [__NR_flistxattr] = {forward_may_block, FD_ARG(0)},
    [__NR_fremovexattr] = {forward_may_block, FD_ARG(0)},
    [__NR_bind] = {forward_may_block, FD_ARG(0)},
    [__NR_listen] = {forward_may_block, FD_ARG(0)},
    [__NR_inotify_rm_watch] = {forward_may_block, FD_ARG(0)},
    [__NR_mq_notify] = {forward_may_block, FD_ARG(0)},
    [__NR_mq_getsetattr] = {forward_may_block, FD_ARG(0)},
    [__NR_mkdirat] = {forward_may_block, FD_ARG(0)},
    [__NR_mknodat] = {forward_may_block, FD_ARG(0)},
    [__NR_fchownat] = {forward_may_block, FD_ARG(0)},
    [__NR_futimesat] = {forward_may_block, FD_ARG(0)},
    [__NR_unlinkat] = {forward_may_block, FD_ARG(0)},
    [__NR_fchmodat] = {forward_may_block, FD_ARG(0)},
    [NR_FCHMODAT2] = {forward_may_block, FD_ARG(0)},
    [__NR_utimensat] = {forward_may_block, FD_ARG(0)},
    [__NR_name_to_handle_at] = {forward_may_block, FD_ARG(0)},
    [__NR_finit_module] = {forward_may_block, FD_ARG(0)},
    [__NR_fsconfig] = {forward_may_block, FD_ARG(0)},
    [__NR_mount_setattr] = {forward_may_block, FD_ARG(0)},
    [__NR_quotactl_fd] = {forward_may_block, FD_ARG(0)},
    [__NR_process_madvise] = {forward_may_block, FD_ARG(0)},
    [__NR_process_mrelease] = {forward_may_block, FD_ARG(0)},
    [__NR_landlock_add_rule] = {forward_may_block, FD_ARG(0)},
    [NR_CACHESTAT] = {forward_may_block, FD_ARG(0)},
    [NR_SETXATTRAT] = {forward_may_block, FD_ARG(0)},
    [NR_GETXATTRAT] = {forward_may_block, FD_ARG(0)},
    [NR_LISTXATTRAT] = {forward_may_block, FD_ARG(0)},
    [NR_REMOVEXATTRAT] = {forward_may_block, FD_ARG(0)},
    [NR_FILE_GETATTR] = {forward_may_block, FD_ARG(0)},
    [NR_FILE_SETATTR] = {forward_may_block, FD_ARG(0)},
    [__NR_copy_file_range] = {forward_may_block, FD_ARG(0) | FD_ARG(2)},
    [__NR_renameat] = {forward_may_block, FD_ARG(0) | FD_ARG(2)},
    [__NR_renameat2] = {forward_may_block, FD_ARG(0) | FD_ARG(2)},
    [__NR_linkat] = {forward_may_block, FD_ARG(0) | FD_ARG(2)},
    [__NR_move_mount] = {forward_may_block, FD_ARG(0) | FD_ARG(2)},
    [__NR_symlinkat] = {forward_may_block, FD_ARG(1)},
    [__NR_truncate] = {forward_may_block},
    [__NR_getcwd] = {forward_may_block},
    [__NR_rename] = {forward_may_block},
    [__NR_mkdir] = {forward_may_block},
    [__NR_rmdir] = {forward_may_block},
    [__NR_link] = {forward_may_block},
    [__NR_unlink] = {forward_may_block},
    [__NR_symlink] = {forward_may_block},
    [__NR_chmod] = {forward_may_block},
    [__NR_chown] = {forward_may_block},
    [__NR_lchown] = {forward_may_block},
    [__NR_utime] = {forward_may_block},
    [__NR_utimes] = {forward_may_block},
    [__NR_mknod] = {forward_may_block},
    [__NR_ustat] = {forward_may_block},
    [__NR_sysfs] = {forward_may_block},
    [__NR_setxattr] = {forward_may_block},
    [__NR_lsetxattr] = {forward_may_block},
    [__NR_removexattr] = {forward_may_block},
    [__NR_lremovexattr] = {forward_may_block},
    [__NR_msync] = {forward_may_block},
    [__NR_mincore] = {forward_may_block},
    [__NR_munlock] = {forward_may_block},
    [__NR_munlockall] = {forward_may_block},
    [__NR_remap_file_pages] = {forward_may_block},
    [__NR_set_mempolicy_home_node] = {forward_may_block},
    [NR_MAP_SHADOW_STACK] = {forward_may_block},
    [__NR_membarrier] = {forward_may_block},
    [__NR_shmget] = {forward_may_block},
    [__NR_shmctl] = {forward_may_block},
    [__NR_semget] = {forward_may_block},
    [__NR_semctl] = {forward_may_block},
    [__NR_msgget] = {forward_may_block},
    [__NR_msgctl] = {forward_may_block},
    [__NR_mq_unlink] = {forward_may_block},
    [__NR_io_setup] = {forward_may_block},
    [__NR_io_destroy] = {forward_may_block},
    [__NR_io_submit] = {forward_may_block},
    [__NR_io_cancel] = {forward_may_block},
    [__NR_io_getevents] = {forward_ipc},
    [__NR_getrandom] = {forward_may_block},
    [__NR_syslog] = {forward_may_block},
    [__NR_acct] = {forward_may_block},
    [NR_STATMOUNT] = {forward_may_block},
    [NR_LISTMOUNT] = {forward_may_block},
    [NR_LISTNS] = {forward_may_block},
    [NR_OPEN_TREE_ATTR] = {forward_may_block},
    [__NR_swapon] = {forward_may_block},
    [__NR_swapoff] = {forward_may_block},
    [__NR_quotactl] = {forward_may_block},
    [__NR_reboot] = {forward_may_block},
    [__NR_vhangup] = {forward_may_block},
    [__NR_init_module] = {forward_may_block},
    [__NR_delete_module] = {forward_may_block},
    [__NR_kexec_load] = {forward_may_block},
    [__NR_kexec_file_load] = {forward_may_block},
    [__NR_bpf] = {forward_may_block},
    [__NR_landlock_create_ruleset] = {forward_may_block},
    [__NR_modify_ldt] = {forward_may_block},
    [__NR_settimeofday] = {forward_may_block},
    [__NR_clock_settime] = {forward_may_block},
    [__NR_adjtimex] = {forward_may_block},
    [__NR_clock_adjtime] = {forward_may_block},
    [NR_LSM_GET_SELF_ATTR] = {forward_may_block},
    [NR_LSM_LIST_MODULES] = {forward_may_block},

    // Forwarded: these never block
    [__NR_getsockname] = {forward_nonblocking, FD_ARG(0)},
    [__NR_getpeername] = {forward_nonblocking, FD_ARG(0)},
    [__NR_getsockopt] = {forward_nonblocking, FD_ARG(0)},
    [__NR_timerfd_settime] = {forward_nonblocking, FD_ARG(0)},
    [__NR_timerfd_gettime] = {forward_nonblocking, FD_ARG(0)},
    [__NR_getppid] = {forward_nonblocking},
    [__NR_getpgrp] = {forward_nonblocking},
    [__NR_setsid] = {forward_nonblocking},
    [__NR_getuid] = {forward_nonblocking},
    [__NR_geteuid] = {forward_nonblocking},
    [__NR_getgid] = {forward_nonblocking},
    [__NR_getegid] = {forward_nonblocking},
    [__NR_getresuid] = {forward_nonblocking},
    [__NR_getresgid] = {forward_nonblocking},
    [__NR_getgroups] = {forward_nonblocking},
    [__NR_getrlimit] = {forward_nonblocking},
    [__NR_umask] = {forward_nonblocking},
    [__NR_uname] = {forward_nonblocking},
    [__NR_sethostname] = {forward_nonblocking},
    [__NR_setdomainname] = {forward_nonblocking},
    [__NR_sysinfo] = {forward_nonblocking},
    [__NR_times] = {forward_nonblocking},
    [__NR_time] = {forward_nonblocking},
    [__NR_gettimeofday] = {forward_nonblocking},
    [__NR_getcpu] = {forward_nonblocking},
    [__NR_getitimer] = {forward_nonblocking},
    [__NR_setitimer] = {forward_nonblocking},
    [__NR_alarm] = {forward_nonblocking},
    [__NR_sched_get_priority_max] = {forward_nonblocking},
    [__NR_sched_get_priority_min] = {forward_nonblocking},
    [__NR_get_mempolicy] = {forward_nonblocking},
    [__NR_get_thread_area] = {forward_nonblocking},
    [__NR_pkey_alloc] = {forward_nonblocking},
    [__NR_pkey_free] = {forward_nonblocking},
    [NR_RSEQ_SLICE_YIELD] = {forward_nonblocking},
    [__NR_restart_syscall] = {forward_nonblocking},
};

const struct syscall_policy *syscall_table_lookup(long number) {
    static const struct syscall_policy unknown = {forward_and_lock};
    static const struct syscall_policy private_call = {shim_private_call};
    if (likely((unsigned long)number < ARRAY_SIZE(policies) && policies[number].handler))
        return &policies[number];
    return is_private_call(number) ? &private_call : &unknown;
}

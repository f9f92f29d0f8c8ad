// Every call that takes a tid accepts that of a live thread, the caller or another, and fails with ESRCH
// after the thread has exited. If a call is unavailable, the others are checked and the case is skipped.
#include "calls.h"
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/uio.h>

enum {
    TKILL,
    KILL,
    QUEUE,
    GETPGID,
    GETSID,
    PRIORITY,
    SCHEDULER,
    PARAM,
    ATTR,
    INTERVAL,
    AFFINITY,
    PRLIMIT,
    CAPGET,
    IOPRIO,
    ROBUST_LIST,
    VM_READ,
    CALL_COUNT
};
enum { IOPRIO_WHO_PROCESS = 1 };
static int release_pipe[2], is_available[CALL_COUNT];

static long call_with_tid(int call, pid_t tid) {
    long out[128] = {0};
    struct iovec byte_vector = {out, 1};
    switch (call) {
    case TKILL:
        return syscall(SYS_tkill, tid, 0);
    case KILL:
        return kill(tid, 0);
    case QUEUE:
        return syscall(SYS_rt_tgsigqueueinfo, getpid(), tid, 0, &(siginfo_t){.si_code = SI_QUEUE});
    case GETPGID:
        return getpgid(tid);
    case GETSID:
        return getsid(tid);
    case PRIORITY:
        return syscall(SYS_getpriority, PRIO_PROCESS, tid);
    case SCHEDULER:
        return sched_getscheduler(tid);
    case PARAM:
        return syscall(SYS_sched_getparam, tid, out);
    case ATTR:
        return syscall(SYS_sched_getattr, tid, out, 48, 0);
    case INTERVAL:
        return syscall(SYS_sched_rr_get_interval, tid, out);
    case AFFINITY:
        return syscall(SYS_sched_getaffinity, tid, sizeof out, out);
    case PRLIMIT:
        return syscall(SYS_prlimit64, tid, RLIMIT_NOFILE, NULL, out);
    case CAPGET:
        return syscall(SYS_capget, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, tid}, out);
    case IOPRIO:
        return syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, tid);
    case ROBUST_LIST:
        return syscall(SYS_get_robust_list, tid, &out[0], &out[1]);
    default:
        return process_vm_readv(tid, &byte_vector, 1, &byte_vector, 1, 0);
    }
}

static void expect_alive(pid_t tid) {
    for (int call = 0; call < CALL_COUNT; call++) {
        long actual = call_with_tid(call, tid);
        int error = errno;
        CHECK(!is_available[call] || actual == call_with_tid(call, getpid()),
              "call %d returned %ld (errno %d)", call, actual, error);
    }
}

static long run_target_thread(long id) {
    expect_alive(gettid());
    return try_read_byte(release_pipe[0]);
}

int main(void) {
    REQUIRE(pipe(release_pipe) == 0);
    for (int call = 0; call < CALL_COUNT; call++)
        is_available[call] = call_with_tid(call, getpid()) >= 0;
    struct call *thread = START_BLOCKED_CALL(run_target_thread, 0);
    pid_t tid = thread->tid;
    expect_alive(tid);
    EXPECT_ERRNO(tgkill(tid, tid, 0), ESRCH);
    write_byte(release_pipe[1], 0);
    FINISH_CALL(thread);
    for (int call = 0; call < CALL_COUNT; call++)
        WAIT_UNTIL(!is_available[call] || (call_with_tid(call, tid) == -1 && errno == ESRCH),
                   "call %d does not fail with ESRCH for an exited thread", call);
    for (int call = 0; call < CALL_COUNT; call++)
        if (!is_available[call]) {
            printf("call %d is unavailable\n", call);
            return SKIP;
        }
}

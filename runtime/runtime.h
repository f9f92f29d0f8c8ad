// The runtime's interface. Other layers include this header and no other from runtime/.
//
// It exports the utilities of arch/ and base/, the data structures of core/, and the functions below. An M is
// opaque, and a P is invisible. A parameter named `self` is the calling thread's M, which may have no P.
#pragma once

#include <sched.h>
#include <signal.h>

#include "runtime/arch/arch.h"
#include "runtime/base/allocator.h"
#include "runtime/base/chaos.h"
#include "runtime/base/clock.h"
#include "runtime/base/list.h"
#include "runtime/base/lock.h"
#include "runtime/base/log.h"
#include "runtime/base/string_buffer.h"
#include "runtime/core/g.h"
#include "runtime/core/g_table.h"
#include "runtime/core/heuristic.h"
#include "runtime/core/poller.h"
#include "runtime/core/waitq.h"
#include "runtime/sched/trace.h"

// Start-up and configuration

struct runtime_hooks {
    // `g` is returning to the program with `pending_work` set. Returns the G to run instead, or `g`.
    struct g *(*handle_pending_work)(struct g *g);

    // On `parent`, before it starts `child`, whose user data is zeroed.
    void (*m_created)(struct m *child, struct m *parent);

    // On each new M that runs Gs, with all signals blocked. Returns the first G to run.
    struct g *(*m_started)(struct m *m);

    // The rest run on sysmon.
    void (*sysmon_started)(void); // may open files in sysmon's private descriptor table
    // A signal was sent to some thread. Returns the time of the next unconditional call, or NO_DEADLINE.
    int64_t (*signal_sent)(struct m *sysmon);
    void (*clock_was_set)(struct m *sysmon);
    // About once a second. Returns true to be called again even if the process is idle.
    bool (*reclaim_resources)(struct m *sysmon);
    // Before each sleep, which any IPI_SIGNAL ends. Returns the time by which it must be called again.
    int64_t (*serve_recorder)(struct m *sysmon);
};

struct runtime_config {
    struct runtime_hooks hooks;
    clock_reader *read_clock;
    uint32_t p_count;              // 0 follows the number of CPUs that the process may use
    uint32_t max_m_count;          // limits the Ms that Gs share; 0 is no limit
    uint32_t disabled_heuristics;  // a bit for each enum heuristic
    bool allows_optional_syscalls; // false under a seccomp filter, which may kill the process for them
};

struct runtime_error {
    const char *operation; // the syscall that failed
    long result;           // its negative errno
};

// Makes the calling thread the first M, and returns its G. All signals must be blocked, and the
// caller finishes with ipi_enable. On failure it returns NULL, fills `error` and leaves no other thread.
struct g *runtime_start(const struct runtime_config *config, struct runtime_error *error);

// sysmon initializes itself between runtime_start and this call, which waits for it and then runs `g` on the
// calling thread. After a failure, or instead of this call, runtime_cancel_start ends the service Ms.
bool runtime_finish_start(struct g *g, struct runtime_error *error);
void runtime_cancel_start(void);

// For when a seccomp filter is about to be installed.
void runtime_disable_optional_syscalls(void);

enum { MAX_P_COUNT = 1024 };

uint32_t runtime_get_p_count(void);

// These take the values of runtime_config, and return the previous ones.
uint32_t runtime_set_p_count(struct m *self, uint32_t count);
uint32_t runtime_set_max_m_count(struct m *self, uint32_t count);

// Gs

// Returns a G that is not yet runnable, or NULL if there is no memory. The rest of its slot is as its
// previous user left it, or zero.
struct g *g_alloc(struct m *self);
void g_free(struct m *self, struct g *g);

// Makes a G from g_alloc runnable.
void g_start(struct m *self, struct g *g);

// Ends and frees the running G. Its M must call sched_next, where a locked M exits.
void g_exit(struct g *g);

// Takes the running G off its M. Once it is parked or queued another M may run it, so the caller must not
// access it again. Returns false, with nothing changed, if there is no memory for its registers.
bool g_switch_out(struct g *g);

// Puts a G on `self` and loads its registers.
void g_switch_in(struct g *g, struct m *self);

// Parks the running G until g_unpark or the monotonic `deadline`. Returns false if the G is still running;
// otherwise its M must call sched_next.
bool g_park(struct g *g, int64_t deadline);

// Parks a G with no deadline, after g_switch_out, for a caller that holds the lock which all the G's wakers
// take. Requires m_has_p(self), and `self` must call sched_next next.
void g_park_under_lock(struct g *g, struct m *self);

// Sets `work` in the G's pending_work, and makes the G notice it soon, whether running, parked or in a
// syscall.
void g_interrupt(struct m *self, struct g *g, enum pending_work work);

// Sets how much later than its deadlines the G may be woken. A new G inherits the slack of its creator.
void g_set_timer_slack(struct g *g, uint64_t slack_ns);

// The G's CPU time in nanoseconds, which never decreases.
int64_t g_read_cpu_time(struct m *self, struct g *g);

// Whether the running G has used too little CPU time to have been charged any.
bool g_has_run_briefly(const struct g *g);

// Scheduling

// Finds a runnable G, sleeping for as long as that takes, and switches it in.
struct g *sched_next(struct m *self);

// These three return true if the G has left its M, which must then call sched_next.

// Implements sched_yield for the running G.
bool sched_yield_g(struct g *g);

// Lets the other runnable Gs go first, for a G that expects one of them to produce its input. Wakes no P.
bool sched_defer(struct g *g);

// Handles the result of g_take_scheduler_work.
bool sched_handle_pending_work(struct g *g, uint32_t pending_work);

// Queues a G for which g_unpark has returned true.
void sched_wake(struct m *self, struct g *g);

// The same for each G of a list, which it empties.
void sched_wake_list(struct m *self, struct g_list *gs);

// Equivalent to g_unpark followed by sched_wake, and usually one atomic operation cheaper.
void sched_unpark_and_wake(struct m *self, struct g *g);

// sched_unpark_and_wake, for a G that keeps losing the lock which the running G has just released. If the
// running G is in a long turn, `g` runs first, as it would by the kernel's wake-up preemption.
void sched_hand_off_lock(struct m *self, struct g *g);

// The running G has twice been woken for a lock that was taken again, so its P should not spin for it.
void sched_note_lost_lock(struct m *self);

// The running G is writing to a descriptor on which another G is likely to wait.
void sched_note_notification(struct m *self);

// Whether any G would run if the P of `self` were free.
bool sched_has_waiting_work(const struct m *self);

// The running G is about to wait for the contended lock at `address`, and may be delayed here.
void sched_note_lock_contention(struct m *self, const void *address);

// Syscalls that may block

enum call_flags {
    CALL_MAY_BLOCK = 0,       // the call site's history decides whether the P is handed off first
    CALL_BLOCKS = 1,          // the P is handed off first
    CALL_UNINTERRUPTIBLE = 2, // starts even if the G has PENDING_SIGNAL set
    CALL_BLOCKS_BRIEFLY = 4 | CALL_BLOCKS, // as for disk I/O: the M will soon need a CPU again
    CALL_IN_PROGRESS = 8,                  // continues an earlier call, so it cannot restart on another M
};

// Makes a syscall for the running G. Returns the kernel's result, SYS_NOT_STARTED or SYS_RESTARTABLE. The M
// may be left without a P.
long handoff_call(struct g *g, unsigned flags, long number, const long arg[6]);

// The two halves of handoff_call, for a syscall that needs other handling, such as fork.
void handoff_enter(struct g *g, bool blocks, long number);
void handoff_exit(struct g *g);

// The main thread may claim the first M at any time, for example to fork, which would interrupt another G's
// syscall there. Returns true, and sets PENDING_VACATE_M, if the G must restart its call on another M.
bool handoff_must_leave_first_m(struct g *g);

// Locked Gs. A locked G has an M to itself, on which it runs without a P, as a kernel thread would.

enum lock_reason {
    // Kernel state that new threads inherit.
    LOCK_AFFINITY = 1 << 0,
    LOCK_PRIORITY = 1 << 1,
    LOCK_MEMORY_POLICY = 1 << 2,
    LOCK_NO_NEW_PRIVS = 1 << 3,
    LOCK_GROUP_STATE = (1 << 4) - 1, // the state that a scheduling group can have
    LOCK_NAMESPACES = 1 << 4,
    LOCK_OWN_FILES = 1 << 5,
    LOCK_SECCOMP = 1 << 6,
    LOCK_CREDENTIALS = 1 << 7,
    LOCK_OTHER_STATE = 1 << 8,
    LOCK_INHERITED = (1 << 9) - 1,

    // References to one kernel thread.
    LOCK_CHILDREN = 1 << 9,
    LOCK_SHARED_MUTEX = 1 << 10,
    LOCK_OBSERVED = 1 << 11, // ptrace, perf events, CPU timers and similar
    LOCK_IO_URING = 1 << 12,
    LOCK_REQUESTED = 1 << 13,
    LOCK_KERNEL_MODE = 1 << 14, // the process is in the kernel-thread mode
    LOCK_TRYING = 1 << 15,      // during a call that may add one of the other reasons
};
enum { LOCK_REASON_COUNT = 16 };

// Adds `reasons` to a G, and if it was not locked gives it an M, to which it migrates at its next return to
// the program. The main thread always gets the first M. Returns the M, or NULL if none can be started. The
// caller keeps the G from exiting meanwhile.
struct m *g_lock_to_m(struct m *self, struct g *g, uint32_t reasons);

// Locks a G from g_alloc to a new M, cloned from `self` without `unshared_flags`.
bool g_lock_to_new_m(struct m *self, struct g *g, uint32_t reasons, unsigned long unshared_flags);

// Removes `reasons`. A G with none left shares the Ms again.
void g_unlock_from_m(struct m *self, struct g *g, uint32_t reasons);

uint32_t g_get_lock_reasons(const struct g *g);

// For a G that is running on its locked M: releases the M's P. Returns false if the G had no reason left, and
// has been unlocked instead.
bool g_enter_locked_mode(struct g *g);

// Gives a locked G, for which g_unpark has returned true, to its M. Safe in a signal handler.
void g_wake_locked_m(struct g *g);

// The tid of a kernel thread whose scheduling state and credentials are those of the G.
int g_get_kernel_tid(const struct g *g);

// Scheduling groups. Gs whose threads have the same kernel state share Ps and Ms that have that state. Group
// 0 has the state of the process at start-up. A new G is in the group of its creator, and so is a new locked
// M.

enum { MAX_GROUP_COUNT = 16 };

// The tid of a kernel thread that has the group's state.
int runtime_get_group_tid(uint32_t group_index);

// Creates a group with the kernel state of `self`. Returns its index, or -1 if there is no room for another
// or the number of Ms is limited.
int runtime_create_group(struct m *self);

// g_unlock_from_m for a locked G whose M has exactly the state of another group, which the G and the M then
// join.
void g_unlock_into_group(struct m *self, struct g *g, uint32_t reasons, uint32_t group_index);

// The poller

// Switches to another epoll descriptor, or to none (-1). On return no M uses the old one.
void poller_set_epoll_fd(int epoll_fd);

// Ms. An M is a raw clone that glibc knows nothing of. Its structure is reused but never freed.

#define M_CLONE_FLAGS \
    (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_SETTLS | \
     CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)

enum m_role {
    M_DEAD,
    M_SHARED,  // runs any G that is not locked
    M_LOCKED,  // runs one G
    M_SERVICE, // runs no G: sysmon, a spawner or the report writer
};

// The process's initial thread. It is returned even after it has exited.
struct m *m_get_first(void);

// Iterates over the Ms that are not dead, starting from NULL. The set is stable under m_table_lock.
struct m *m_get_next(const struct m *m);
void m_table_lock(void);
void m_table_unlock(void);

enum m_role m_get_role(const struct m *m);
int m_get_tid(const struct m *m);
bool m_has_p(const struct m *m);
bool m_is_in_syscall(const struct m *m);

// The G that the M runs. Between a switch-out and sched_next it is the previous G, whose `m` differs.
struct g *m_get_g(const struct m *m);

// The G that is locked to the M, or NULL.
struct g *m_get_locked_g(const struct m *m);

// Storage for the layer above, aligned to 16 bytes.
enum { M_USER_DATA_BYTES = 384 };
void *m_get_user_data(const struct m *m);

// Whether one of goro's signal handlers may have interrupted the M's latest handoff_call.
bool m_was_interrupted(const struct m *m);

// The syscall number of the M's latest handoff_call.
long m_get_call_number(const struct m *m);

// The number of handoff_calls that the M has made.
uint32_t m_get_call_count(const struct m *m);

// A permanent M never retires, and is never given to a locked G, because the kernel has state that refers to
// it: a child's parent-death signal, or an io_uring request.
void m_make_permanent(struct m *self);
bool m_is_permanent(const struct m *m);

// Starts an M that runs `function` with only IPIs unblocked. Returns NULL if the kernel refuses.
struct m *m_start_service(struct m *self, void (*function)(struct m *m));

// For signal handlers, which run on the M's alternate stack.
void m_install_signal_stack(const struct m *self);
struct m *m_from_signal_context(const ucontext_t *context);
bool m_is_on_own_stack(const struct m *m, uintptr_t sp); // either the scheduler stack or the signal stack

// IPIs. An IPI is a signal from one M to another, which makes the target check its G's pending_work.

enum {
    IPI_SIGNAL = 33,              // glibc reserves it, and debuggers pass it silently
    IPI_FALLBACK_SIGNAL = SIGPROF // needs no queue entry, of which RLIMIT_SIGPENDING may leave none
};

// Lets IPIs reach a new M.
void ipi_enable(struct m *self);

// No IPI is sent to `self` between these calls. One that arrived after an exec would be fatal.
void ipi_suspend(struct m *self);
void ipi_resume(struct m *self);

// For the signal handler. Returns true if the signal is an IPI, and has then run the M's pending remote
// calls.
bool ipi_receive(struct m *self, const siginfo_t *info);

// Call for a signal that `self` has taken from the kernel's queue. Returns true if it was an IPI.
bool ipi_resend_if_dequeued(struct m *self, const siginfo_t *info);

// Remote calls: the one way to run a function on another kernel thread.

enum remote_call_context {
    REMOTE_CALL_IN_HANDLER, // in the IPI handler of any M; the function must not take a lock
    REMOTE_CALL_IN_LOOP,    // in remote_call_serve, on a service M
    REMOTE_CALL_CONTEXT_COUNT,
};

typedef void remote_function(struct m *target, void *argument);

struct remote_call {
    remote_function *function;
    void *argument;
    struct remote_call *next;
    struct m *ipi_target; // NULL unless the context is REMOTE_CALL_IN_HANDLER
    _Atomic uint32_t is_done;
};

// `call` must stay valid and unchanged until it is done. A call to an M that exits is never done, which
// m_table_lock prevents.
void remote_call_submit(struct m *target, enum remote_call_context context, struct remote_call *call);

// Returns false if the monotonic `deadline` passed first.
bool remote_call_wait(struct remote_call *call, int64_t deadline);

// Submits a call and waits for it.
void remote_call_run(struct m *target, enum remote_call_context context, remote_function *function,
                     void *argument);

// Runs `function` in the IPI handler of every other M, and waits. Requires m_table_lock.
void remote_call_run_on_others(struct m *self, remote_function *function, void *argument);

// For a service M's loop: sleeps until a call arrives or `deadline` passes, and runs the pending calls.
void remote_call_serve(struct m *self, int64_t deadline);

// Every other M waits in its IPI handler between these calls.
void m_stop_others(struct m *self);
void m_resume_others(struct m *self);

// Makes every other M exit, wherever it is, and disables IPIs to `self`. The runtime is unusable afterwards.
void m_exit_others(struct m *self);

// The syscall proxy, for an M under a seccomp filter that forbids some of goro's own syscalls. The spawner
// makes those that do not depend on the calling thread, and the others fail with EPERM.

typedef bool syscall_filter(const struct m *m, long number, const long arg[6]);

// Call before the filter is installed. `allows` says whether an M may make a call itself. Without
// `allows_futex_wake` the M cannot wake the spawner, which then polls for its requests.
void syscall_proxy_enable(struct m *self, syscall_filter *allows, bool allows_futex_wake);
void syscall_proxy_disable(struct m *self); // if the installation then fails
bool m_uses_syscall_proxy(const struct m *m);

// sysmon

int sysmon_get_tid(void);

// Makes sysmon call the signal_sent hook. Safe in a signal handler.
void sysmon_report_signal(void);

// Makes sysmon call the reclaim_resources hook within about a second, even if the process becomes idle.
void sysmon_request_reclaim(void);

// Whether the kernel's latest refusal of a new M was EINVAL, as it is after unshare(CLONE_NEWPID).
bool m_was_clone_invalid(void);

// Whether the M sleeps in the kernel, as opposed to running or waiting for a CPU. If /proc cannot say, any M
// that is not on a CPU counts as blocked. It opens a file, so only sysmon may call it.
bool m_is_blocked(struct m *m);

// Makes a G that is running the program's code check its pending_work. Only sysmon may call it.
void sysmon_interrupt_g(const struct g *g);

// sysmon has a POSIX timer, which the program must not see, and which outlives m_exit_others.
bool sysmon_owns_timer(int timer_id);
void sysmon_delete_timer(void);

// Sampling CPU time

// Charges `weight_ns` to what `g` is doing, or to the runtime if `g` is NULL. It runs in a signal handler.
typedef void cpu_sample_handler(struct g *g, int64_t weight_ns);

// For sysmon. Each M that runs Gs calls `handler` once per `period_ns` of its CPU time, from the first call
// of cpu_sampler_update_timers that finds it has run.
void cpu_sampler_start(cpu_sample_handler *handler, int64_t period_ns);
void cpu_sampler_update_timers(void);

// For sysmon, or after m_exit_others.
void cpu_sampler_stop(void);

// For the signal handler. Returns true if the signal is the sampler's, and has then called `handler`.
bool cpu_sampler_receive(struct m *self, const siginfo_t *info);

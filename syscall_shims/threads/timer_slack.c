#include "syscall_shims/threads/timer_slack.h"

#include <sys/prctl.h>

uint64_t timer_slack_get(const struct thread *t) {
    const struct thread_extra *extra = t->extra;
    return extra && extra->timer_slack_ns ? extra->timer_slack_ns : t->g.timer_slack_ns;
}

bool timer_slack_set(struct thread *t, uint64_t slack_ns) {
    struct thread_extra *extra = thread_ensure_extra(t);
    if (!extra)
        return false;
    if (!extra->default_timer_slack_ns)
        extra->default_timer_slack_ns = t == threads.main ? threads.main_timer_slack_ns : timer_slack_get(t);
    extra->timer_slack_ns = slack_ns ? slack_ns : extra->default_timer_slack_ns;
    g_set_timer_slack(&t->g, extra->timer_slack_ns);
    return true;
}

// Recent kernels give a real-time thread no slack, and ignore its requests for some.
static bool is_slack_disabled(void) {
    return !SYS(prctl, PR_GET_TIMERSLACK);
}

long shim_get_timer_slack(struct thread *t) {
    return is_slack_disabled() ? 0 : (long)timer_slack_get(t);
}

long shim_set_timer_slack(struct thread *t) {
    if (is_slack_disabled())
        return 0;
    lock_acquire(&t->lock, RANK_THREAD);
    bool is_set = timer_slack_set(t, (uint64_t)get_syscall_args(t)[1]);
    lock_release(&t->lock);
    return is_set ? 0 : -ENOMEM;
}

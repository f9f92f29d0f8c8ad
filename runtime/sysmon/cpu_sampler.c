// Samples CPU time. runtime.h declares the functions.
//
// Each M that uses the CPU gets a POSIX timer on its own CPU clock, which sends it IPI_SIGNAL. The program's
// timers and signals are not involved. Since Linux 5.10 such a timer expires only on the way back to user
// mode, so unlike an IPI, its signal cannot interrupt a syscall.
#include "runtime/kthread/m.h"

static PER_PROCESS struct {
    cpu_sample_handler *handler;
    int64_t period_ns;
} sampler;

static struct g *get_running_g(const struct m *m) {
    struct g *g = m->g;
    return g && g->m == m ? g : NULL;
}

static void delete_timer(struct m_cpu_sample *sample) {
    if (sample->timer_id_plus_one)
        SYS(timer_delete, sample->timer_id_plus_one - 1);
    *sample = (struct m_cpu_sample){0};
}

// The first expiry is spread over a period, so that Ms which use less than that are sampled in proportion. It
// is relative, because one in the past would signal the M at once, even in a syscall. The first sample makes
// up for the `missed_ns` that the M has used without a timer.
static void create_timer(struct m_cpu_sample *sample, int64_t missed_ns) {
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = IPI_SIGNAL, .sigev_value.sival_ptr = &sampler};
    int timer_id = -1;
    event._sigev_un._tid = sample->tid;
    if (SYS(timer_create, clock_get_thread_cpu_id(sample->tid), &event, &timer_id))
        return;
    sample->timer_id_plus_one = timer_id + 1;
    sample->missed_ns = missed_ns;
    const struct itimerspec setting = {
        .it_interval = time_to_spec(sampler.period_ns),
        .it_value = time_to_spec(1 + clock_get_random(sampler.period_ns)),
    };
    SYS(timer_settime, timer_id, 0, &setting, NULL);
}

// A timer takes one of the user's RLIMIT_SIGPENDING entries, so an M that stays asleep gets none.
static void update_timer(struct m *m, bool is_start) {
    struct m_cpu_sample *sample = &m->cpu_sample;
    int tid = m->role == M_SHARED || m->role == M_LOCKED ? m->tid : 0;
    if (tid != sample->tid) {
        delete_timer(sample);
        sample->tid = tid;
        sample->start_cpu_ns = tid && is_start ? clock_read_thread_cpu(tid) : 0;
    }
    if (!tid || sample->timer_id_plus_one)
        return;
    int64_t used_ns = clock_read_thread_cpu(tid) - sample->start_cpu_ns;
    if (used_ns > 0)
        create_timer(sample, used_ns);
}

void cpu_sampler_start(cpu_sample_handler *handler, int64_t period_ns) {
    sampler.handler = handler;
    sampler.period_ns = period_ns;
    for (struct m *m = m_table.all; m; m = m->next)
        update_timer(m, true);
}

void cpu_sampler_update_timers(void) {
    for (struct m *m = m_table.all; m; m = m->next)
        update_timer(m, false);
}

void cpu_sampler_stop(void) {
    for (struct m *m = m_table.all; m; m = m->next)
        delete_timer(&m->cpu_sample);
}

bool cpu_sampler_receive(struct m *self, const siginfo_t *info) {
    if (info->si_signo != IPI_SIGNAL || info->si_code != SI_TIMER || info->si_value.sival_ptr != &sampler)
        return false;
    int64_t missed_ns = atomic_exchange(&self->cpu_sample.missed_ns, 0);
    sampler.handler(get_running_g(self), missed_ns + (1 + (int64_t)info->si_overrun) * sampler.period_ns);
    return true;
}

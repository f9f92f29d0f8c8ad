// Operations on signals. A signal is sent to the process only if the kernel has no choice of thread.
#include "operations.h"
#include "slots.h"

enum { FIRST_REALTIME_SIGNAL = 34, SIGNAL_STACK_BYTES = 64 << 10 };

static const int signal_numbers[] = {
    SIGUSR1, SIGUSR2, SIGPIPE, SIGPROF, FIRST_REALTIME_SIGNAL, FIRST_REALTIME_SIGNAL + 1};

static char signal_stacks[WORKER_COUNT][SIGNAL_STACK_BYTES];

static uint64_t get_bits(const sigset_t *set) {
    uint64_t bits;
    memcpy(&bits, set, sizeof bits);
    return bits;
}

static int choose_signal(void) {
    return signal_numbers[get_random(ARRAY_SIZE(signal_numbers))];
}

static sigset_t choose_signal_set(void) {
    sigset_t set;
    sigemptyset(&set);
    for (int count = get_random(ARRAY_SIZE(signal_numbers)); count >= 0; count--)
        sigaddset(&set, choose_signal());
    return set;
}

// SIGCHLD stays blocked, because posix_spawn would otherwise let it wake an arbitrary thread.
static sigset_t choose_mask(void) {
    sigset_t mask = choose_signal_set();
    sigaddset(&mask, SIGCHLD);
    return mask;
}

// Omits SIGPROF, which goro reports in another order among pending signals. POSIX leaves that order open.
sigset_t get_signalfd_set(void) {
    sigset_t set = make_signal_set(SIGUSR2);
    sigaddset(&set, FIRST_REALTIME_SIGNAL);
    return set;
}

void block_signalfd_set(void) {
    sigset_t set = get_signalfd_set();
    REQUIRE(pthread_sigmask(SIG_BLOCK, &set, NULL) == 0);
    self->blocked_signals |= get_bits(&set);
}

const sigset_t *choose_temporary_mask(sigset_t *storage) {
    if (get_random(2) || is_waiting_on_signalfd(self))
        return NULL;
    *storage = choose_mask();
    self->awaited_signals = ~get_bits(storage);
    log_text(" mask %#lx", get_bits(storage));
    return storage;
}

static void record_signal(int signal_number, siginfo_t *info, void *context) {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    const uint64_t fields[] = {
        self->signal_hash,
        signal_number,
        info->si_code,
        info->si_pid == getpid(),
        info->si_code == SI_QUEUE ? info->si_int : 0,
        get_bits(&mask),
        get_bits(&((ucontext_t *)context)->uc_sigmask),
        (uintptr_t)&mask - (uintptr_t)signal_stacks < sizeof signal_stacks,
    };
    self->signal_hash = hash_bytes(fields, sizeof fields);
    self->signal_count++;
}

void signals_init(void) {
    change_signal_mask(SIG_BLOCK, SIGCHLD);
    for (int i = 0; i < ARRAY_SIZE(signal_numbers); i++)
        install_handler(signal_numbers[i], record_signal, i % 2 ? SA_RESTART : 0);
}

bool change_mask(void) {
    int how = CHOOSE(SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK);
    sigset_t set = how == SIG_SETMASK ? choose_mask() : choose_signal_set(), old_set;
    log_text(" sigprocmask %d %#lx", how, get_bits(&set));
    REQUIRE(pthread_sigmask(how, &set, &old_set) == 0 && pthread_sigmask(SIG_BLOCK, NULL, &set) == 0);
    self->blocked_signals = get_bits(&set);
    log_text(" = %#lx", get_bits(&old_set));
    return true;
}

bool change_action(void) {
    int signal_number = choose_signal();
    struct sigaction action = {.sa_sigaction = record_signal, .sa_mask = choose_signal_set()}, old_action;
    action.sa_flags = SA_SIGINFO | CHOOSE(0, SA_RESTART, SA_NODEFER, SA_ONSTACK | SA_RESTART);
    if (!get_random(5))
        action.sa_handler = SIG_IGN;
    log_text(" sigaction %d flags %#x ignored %d", signal_number, action.sa_flags,
             action.sa_handler == SIG_IGN);
    REQUIRE(sigaction(signal_number, &action, &old_action) == 0);
    log_text(" = %#x %#lx", old_action.sa_flags, get_bits(&old_action.sa_mask));
    return true;
}

bool change_signal_stack(void) {
    stack_t stack = {signal_stacks[self - workers], CHOOSE(0, 0, SS_DISABLE, 77),
                     CHOOSE(100, SIGNAL_STACK_BYTES)};
    stack_t old_stack = {0};
    log_text(" sigaltstack %d %zu", stack.ss_flags, stack.ss_size);
    log_result(sigaltstack(&stack, &old_stack));
    log_text(" %d %zu", old_stack.ss_flags, old_stack.ss_size);
    return true;
}

static bool has_one_possible_receiver(int signal_number) {
    int count = 0;
    for (const struct worker *worker = workers; worker < workers + WORKER_COUNT; worker++) {
        count += is_waiting_on_signalfd(worker);
        if (!((~worker->blocked_signals | worker->awaited_signals) >> (signal_number - 1) & 1))
            continue;
        if (worker->has_lost_fd)
            return false;
        // The kernel prefers the main thread.
        if (worker == workers || workers->blocked_signals >> (signal_number - 1) & 1)
            count += 1;
    }
    return count <= 1;
}

bool send_signal(void) {
    int signal_number = choose_signal();
    const union sigval value = {.sival_int = get_random(1000)};
    bool is_queued = get_random(2);
    struct worker *target = get_random(3) ? &workers[get_random(WORKER_COUNT)] : NULL;
    if (target ? target->has_lost_fd : !has_one_possible_receiver(signal_number))
        return false;
    log_text(" %s %d to %d", is_queued ? "sigqueue" : "kill", signal_number,
             target ? (int)(target - workers) : -1);
    if (target)
        log_result(is_queued ? pthread_sigqueue(target->thread, signal_number, value)
                             : pthread_kill(target->thread, signal_number));
    else
        log_result(is_queued ? sigqueue(getpid(), signal_number, value) : kill(getpid(), signal_number));
    return true;
}

bool read_pending_signals(void) {
    sigset_t set;
    REQUIRE(sigpending(&set) == 0);
    log_text(" sigpending = %#lx", get_bits(&set));
    return true;
}

bool wait_for_signal(void) {
    enum { POLL, SHORT_WAIT, LONG_WAIT, SUSPEND, SLEEP } method = get_random(can_block() ? 5 : 2);
    sigset_t set = method == SUSPEND ? choose_mask() : choose_signal_set();
    log_text(" wait_for_signal method %d set %#lx", method, get_bits(&set));
    self->awaited_signals = method == SUSPEND ? ~get_bits(&set) : method == SLEEP ? 0 : get_bits(&set);
    self->must_finish = method <= SHORT_WAIT;
    const struct timespec timeout = {method >= LONG_WAIT ? 1000 : 0, method == SHORT_WAIT ? 500000 : 0};
    siginfo_t info = {0};
    if (method == SUSPEND)
        log_result(sigsuspend(&set));
    else if (method == SLEEP)
        log_result(nanosleep(&timeout, NULL));
    else if (log_result(sigtimedwait(&set, &info, &timeout)) > 0)
        log_text(" code %d value %d", info.si_code, info.si_code == SI_QUEUE ? info.si_int : 0);
    return true;
}

#include "workers.h"

enum { PROGRESS_TIMEOUT_NS = 200000 };

struct worker workers[WORKER_COUNT];
__thread struct worker *self;

static void (*perform_operation)(void);
static sem_t progress;

// SplitMix64.
uint32_t get_random(uint32_t limit) {
    uint64_t x = self->random_state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return (x ^ x >> 31) % limit;
}

struct worker *choose_other_worker(void) {
    struct worker *worker;
    do
        worker = &workers[1 + get_random(WORKER_COUNT - 1)];
    while (worker == self);
    return worker;
}

void log_text(const char *format, ...) {
    int saved_errno = errno;
    size_t length = strlen(self->log);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->log + length, LOG_BYTES - length, format, arguments);
    va_end(arguments);
    errno = saved_errno;
}

long log_result(long result) {
    if (result < 0)
        log_text(" = %s", strerrorname_np(errno));
    else
        log_text(" = %ld", result);
    return result;
}

// FNV-1a.
uint32_t hash_bytes(const void *bytes, size_t size) {
    uint32_t hash = 2166136261;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 16777619;
    return hash;
}

bool is_injected_shortage(int error) {
    return (error == ENOMEM || error == EAGAIN) && getenv("FAULT_INJECTION_SEED");
}

static void finish_operation(void) {
    self->waited_channels = self->polled_slots = 0;
    self->is_writing = self->has_lost_fd = false;
    self->fd = -1;
    self->awaited_signals = 0;
    self->awaited_child = 0;
    self->is_busy = false;
    sem_post(&progress);
}

static void finish_cancelled_operation(void *unused) {
    finish_operation();
}

static void *run_worker(void *worker) {
    self = worker;
    self->tid = gettid();
    pthread_cleanup_push(finish_cancelled_operation, NULL);
    for (;;) {
        while (sem_wait(&self->start_request)) {
        }
        if (self->must_exit)
            break;
        perform_operation();
        finish_operation();
    }
    pthread_cleanup_pop(false);
    return NULL;
}

static void start_worker(struct worker *worker) {
    worker->tid = 0;
    worker->fd = -1;
    worker->must_exit = false;
    worker->blocked_signals = self->blocked_signals;
    REQUIRE(sem_init(&worker->start_request, 0, 0) == 0);
    int error;
    while ((error = pthread_create(&worker->thread, NULL, run_worker, worker)))
        CHECK(is_injected_shortage(error), "pthread_create failed with error %d", error);
    WAIT_UNTIL(worker->tid, "a worker did not start");
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", worker->tid);
    while ((worker->stat_fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        CHECK(is_injected_shortage(errno), "cannot open %s (errno %d)", path, errno);
}

void workers_init(void (*perform)(void)) {
    perform_operation = perform;
    REQUIRE(sem_init(&progress, 0, 0) == 0);
    self = workers;
    self->thread = pthread_self();
    self->tid = gettid();
    self->fd = -1;
    for (int i = 1; i < WORKER_COUNT; i++)
        start_worker(&workers[i]);
}

void workers_replace(struct worker *worker) {
    log_text(" = %s", join_thread(worker->thread) == PTHREAD_CANCELED ? "cancelled" : "exited");
    close(worker->stat_fd);
    start_worker(worker);
}

void workers_start_operation(struct worker *worker, uint64_t seed) {
    worker->random_state = seed;
    worker->must_finish = true;
    worker->is_busy = true;
    if (worker != self) {
        sem_post(&worker->start_request);
        return;
    }
    perform_operation();
    finish_operation();
}

void workers_wait_for_progress(void) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_nsec += PROGRESS_TIMEOUT_NS;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    sem_clockwait(&progress, CLOCK_MONOTONIC, &deadline);
}

static bool is_asleep(const struct worker *worker) {
    char text[128] = {0};
    while (pread(worker->stat_fd, text, sizeof text - 1, 0) < 0 && is_injected_shortage(errno)) {
    }
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[2] == 'S';
}

bool workers_are_asleep(void) {
    for (int i = 1; i < WORKER_COUNT; i++)
        if (workers[i].is_busy && workers[i].must_finish)
            return false;
    for (int i = 1; i < WORKER_COUNT; i++)
        if (!is_asleep(&workers[i]))
            return false;
    return true;
}

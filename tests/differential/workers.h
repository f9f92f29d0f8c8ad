// The threads that perform the operations. Worker 0 is the main thread, which performs only operations that
// cannot block. One operation starts at a time, and only while every other worker is asleep.
#pragma once
#include "check.h"
#include <stdbool.h>
#include <stdint.h>

enum { WORKER_COUNT = 5, LOG_BYTES = 256, BUFFER_BYTES = 48 << 10 };

struct worker {
    pthread_t thread;
    _Atomic pid_t tid;
    int stat_fd;
    sem_t start_request;
    _Atomic bool is_busy;
    _Atomic bool must_finish; // its operation ends without another one, even if it sleeps
    bool must_exit;
    uint64_t random_state;
    char log[LOG_BYTES]; // the current operation and its results
    char buffer[BUFFER_BYTES];

    // What the current operation may wait for.
    uint32_t waited_channels, polled_slots;
    bool is_writing;
    int fd;           // the descriptor of a call that keeps its file open, or -1
    bool has_lost_fd; // that descriptor has been closed, so a restart would use another file
    uint64_t awaited_signals;
    pid_t awaited_child;

    uint64_t blocked_signals;
    _Atomic uint32_t signal_count, signal_hash; // of the handlers that it has run
};

extern struct worker workers[WORKER_COUNT];
extern __thread struct worker *self;

// Returns false, before any effect, if it does not apply in the current state.
typedef bool operation(void);

// `perform` runs on a worker for each workers_start_operation.
void workers_init(void (*perform)(void));
void workers_start_operation(struct worker *worker, uint64_t seed);

// Joins the thread of `worker`, which has been cancelled or told to exit, and starts another.
void workers_replace(struct worker *worker);

// Returns when an operation ends, or after a short timeout.
void workers_wait_for_progress(void);
bool workers_are_asleep(void);

static inline bool can_block(void) {
    return self != workers;
}

// Returns a number below `limit` from the calling worker's generator.
uint32_t get_random(uint32_t limit);
#define CHOOSE(...) ((const long[]){__VA_ARGS__})[get_random(ARRAY_SIZE(((const long[]){__VA_ARGS__})))]

// Returns a random worker other than the caller and the main thread.
struct worker *choose_other_worker(void);

__attribute__((format(printf, 1, 2))) void log_text(const char *format, ...);

// Logs and returns the result of a call that sets errno.
long log_result(long result);
uint32_t hash_bytes(const void *bytes, size_t size);

// Whether the caller must repeat a call, because an injected fault may have caused its `error`.
bool is_injected_shortage(int error);

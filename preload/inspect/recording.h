// The protocol by which the CLI makes a running process record a profile or a trace.
//
// The CLI writes to `recorder_control` with process_vm_writev, and then wakes sysmon with IPI_SIGNAL:
//   1. It sets `is_file_requested`. sysmon creates a memfd in its private descriptor table.
//   2. It opens that file through /proc, takes an OFD lock on it, gives it its size and maps it.
//   3. It writes `request`, and then increments `request_count`. sysmon maps the file, starts or stops
//      recording, and sets `served_count`.
// sysmon polls the lock, and once that is free it stops recording and frees the file's pages. So the process
// never waits for the CLI, which may be killed at any point, and the CLI can read the file after a crash.
#pragma once

#include "preload/inspect/state_reader.h"
#include "preload/inspect/wait_kind.h"

enum recording_kind {
    RECORDING_NONE,
    RECORDING_CPU,
    RECORDING_BLOCK,
    RECORDING_MUTEX,
    RECORDING_SCHED,
    RECORDING_TRACE,
};

enum { MAX_SAMPLING_FREQUENCY = 1000, MAX_TRACE_MEGABYTES = 128 };

struct recording_request {
    enum recording_kind kind;
    uint32_t frequency;       // for a profile, in Hz
    uint32_t trace_megabytes; // for a trace
    bool is_ring;
};

enum recorder_failure {
    RECORDER_SUCCEEDED,
    RECORDER_FORBIDDEN_BY_SECCOMP,
    RECORDER_NO_FILE,
    RECORDER_NO_MAPPING,
    RECORDER_ALREADY_TRACING,
};

struct recorder_control {
    // Written by the CLI.
    _Atomic bool is_file_requested; // sysmon clears it
    struct recording_request request;
    _Atomic uint32_t request_count;

    // Written by sysmon.
    int sysmon_tid;
    int fd_plus_one;
    enum recorder_failure failure; // of the latest request
    int error;                     // the errno of `failure`, or 0
    _Atomic uint32_t served_count;
};
extern struct recorder_control recorder_control;

// The time that is charged to one stack of a thread.
struct charge {
    int64_t own_ns;
    int64_t holding_ns;       // for which other threads waited for `held_lock`
    struct wait_summary wait; // of `own_ns`, in a block or mutex profile
    uintptr_t held_lock;
};

// sysmon adds time to the account of a G's slot and sets PENDING_SAMPLE. Before the G returns to the program,
// it moves the charge into a stack sample. So a long wait costs one sample, and its stack is never stale.
struct account {
    _Atomic int64_t own_ns, holding_ns;
    struct wait_summary wait;
    uintptr_t held_lock;
    int tid;
    _Atomic uint32_t sample_count; // the number of times that the G has emptied the account
};

static inline struct charge account_read(const struct account *account) {
    return (struct charge){account->own_ns, account->holding_ns, account->wait, account->held_lock};
}

enum sample_state { SAMPLE_FREE, SAMPLE_WRITING, SAMPLE_READY };
enum { STACK_SAMPLE_COUNT = 384, MAX_STACK_COPY_BYTES = 64 << 10 };

// A G takes a sample from SAMPLE_FREE to SAMPLE_READY, and the CLI frees it.
struct stack_sample {
    int tid;
    struct thread_name name;
    struct charge charge;
    struct frame frame;
    bool follows_syscall;
    uintptr_t stack_address;
    uint32_t stack_size;
    char stack[MAX_STACK_COPY_BYTES];
};

struct profile_buffer {
    _Atomic int64_t runtime_ns;  // CPU time outside any G
    _Atomic int64_t lost_ns;     // of threads that exited before they could take a sample, or found none free
    _Atomic uint32_t slot_limit; // above the slot of every account in use
    _Atomic uint8_t sample_states[STACK_SAMPLE_COUNT];
    struct stack_sample samples[STACK_SAMPLE_COUNT];
    struct account accounts[G_SLOT_LIMIT];
};

// The contents of the memfd, which is sparse.
struct recording {
    int64_t start_time;       // by the process's monotonic clock
    _Atomic int64_t end_time; // advances during the recording
    union {
        struct profile_buffer profile;
        _Alignas(CACHE_LINE_BYTES) char trace[MAX_TRACE_MEGABYTES << 20]; // a struct trace_buffer
    };
};

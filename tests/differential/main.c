// Performs a seeded random sequence of operations on several threads.
// usage: differential record|compare SEED TRACE_FILE
//
// After each step it waits until every thread is asleep, and describes the state in one line: the results of
// the operations that have ended, those that are still blocked, and the signals handled. `record` writes the
// lines. `compare` waits for each recorded line to be reached, and fails if one is not.
#include "operations.h"
#include "slots.h"
#include <linux/sockios.h>
#include <sys/ioctl.h>

enum { STEP_COUNT = 200, LINE_BYTES = 2048 };

static const struct {
    operation *perform;
    unsigned weight;
} operations[] = {
    {create_channel, 8},
    {close_slot, 4},
    {duplicate_slot, 2},
    {set_nonblocking, 2},
    {change_socket_option, 6},
    {shut_down_socket, 2},
    {accept_connection, 2},
    {connect_to_listener, 6},
    {read_slot, 24},
    {write_slot, 24},
    {fill_slot, 4},
    {poll_slots, 12},
    {change_epoll_member, 12},
    {wait_in_epoll, 12},
    {change_mask, 3},
    {change_action, 1},
    {change_signal_stack, 1},
    {send_signal, 8},
    {read_pending_signals, 1},
    {wait_for_signal, 2},
    {change_mapping, 1},
    {access_page, 1},
    {wait_on_futex, 2},
    {wake_futex, 6},
    {run_child, 2},
    {wait_for_paused_child, 1},
    {kill_paused_child, 6},
    {replace_worker, 1},
    {change_thread_state, 1},
};

// Each seed leaves out some operations, so that the states which they would end can last.
static bool is_disabled[ARRAY_SIZE(operations)];

static void perform_random_operation(void) {
    enum { MAX_WEIGHT = 24 };
    for (;;) {
        int index = get_random(ARRAY_SIZE(operations));
        if (!is_disabled[index] && get_random(MAX_WEIGHT) < operations[index].weight &&
            operations[index].perform())
            return;
    }
}

static void disable_random_operations(void) {
    for (int i = 0; i < ARRAY_SIZE(operations); i++)
        is_disabled[i] = operations[i].weight <= 2 && get_random(2);
}

// Congestion control can delay loopback data.
static bool has_unsent_data(void) {
    for (const struct slot *slot = slots; slot < slots + SLOT_COUNT; slot++) {
        int size = 0;
        struct pollfd entry = {slot->fd};
        if (slot->is_open && slot->kind == KIND_TCP && !ioctl(slot->fd, SIOCOUTQNSD, &size) && size &&
            !poll(&entry, 1, 0))
            return true;
    }
    return false;
}

// The unread byte counts show whether a blocked call has made the progress that it can.
static void describe_state(int step, char line[LINE_BYTES]) {
    int length = sprintf(line, "%d:", step);
    for (int i = 0; i < WORKER_COUNT; i++) {
        const struct worker *worker = &workers[i];
        bool is_busy = worker->is_busy;
        length += sprintf(line + length, " [%u %x%.*s%s]", worker->signal_count, worker->signal_hash,
                          LOG_BYTES - 1, worker->log, is_busy ? " ..." : "");
    }
    for (const struct slot *slot = slots; slot < slots + SLOT_COUNT; slot++) {
        int size = 0;
        if (slot->is_open && !ioctl(slot->fd, FIONREAD, &size) && size)
            length += sprintf(line + length, " %d:%d", (int)(slot - slots), size);
    }
    sprintf(line + length, "\n");
}

// Waits for a state that is the same before and after two checks that all workers sleep, and that equals
// `expected` unless that is NULL. Returns false after a timeout.
static bool wait_for_stable_state(int step, const char *expected, char line[LINE_BYTES]) {
    char previous_line[LINE_BYTES];
    for (long deadline = get_time_ms() + TIMEOUT_MS;; workers_wait_for_progress()) {
        bool has_timed_out = get_time_ms() > deadline;
        describe_state(step, previous_line);
        bool is_asleep = workers_are_asleep() && !has_unsent_data() && workers_are_asleep();
        describe_state(step, line);
        if (is_asleep && !strcmp(line, previous_line) && (!expected || !strcmp(line, expected)))
            return true;
        if (has_timed_out)
            return false;
    }
}

static void start_step(uint64_t seed, int step) {
    for (int i = 0; i < WORKER_COUNT; i++)
        if (!workers[i].is_busy)
            workers[i].log[0] = '\0';
    self->random_state = seed << 32 | step;
    struct worker *worker;
    do
        worker = &workers[get_random(WORKER_COUNT)];
    while (worker->is_busy);
    workers_start_operation(worker, (uint64_t)get_random(UINT32_MAX) << 32 | get_random(UINT32_MAX));
}

static void kill_children(void) {
    for (int i = 0; i < WORKER_COUNT; i++)
        if (workers[i].awaited_child)
            kill(workers[i].awaited_child, SIGKILL);
}

int main(int argc, char **argv) {
    CHECK(argc == 4, "usage: differential record|compare SEED TRACE_FILE");
    bool is_recording = !strcmp(argv[1], "record");
    uint64_t seed = strtoul(argv[2], NULL, 10);
    FILE *trace = fopen(argv[3], is_recording ? "we" : "re");
    CHECK(trace, "cannot open %s (errno %d)", argv[3], errno);
    signals_init();
    memory_init();
    workers_init(perform_random_operation);
    self->random_state = seed;
    disable_random_operations();
    for (int step = 0; step < STEP_COUNT; step++) {
        char expected[LINE_BYTES] = "a stable state\n", line[LINE_BYTES];
        REQUIRE(is_recording || fgets(expected, sizeof expected, trace));
        start_step(seed, step);
        if (!wait_for_stable_state(step, is_recording ? NULL : expected, line)) {
            dprintf(STDERR_FILENO, "step %d differs\nexpected %sgot      %s", step, expected, line);
            _exit(1);
        }
        REQUIRE(!is_recording || (fputs(line, trace) >= 0 && fflush(trace) == 0));
    }
    kill_children();
}

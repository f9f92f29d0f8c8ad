// The target's threads, each with its usage in total and since the previous update.
#pragma once

#include "preload/cli/wait_reason.h"

enum thread_counter { COUNTER_CPU_NS, COUNTER_SWITCHES, COUNTER_DELAY_NS, THREAD_COUNTER_COUNT };

struct thread_row {
    int tid;
    enum g_state state;
    struct thread_name name;
    struct wait_reason wait;
    uint64_t total[THREAD_COUNTER_COUNT];
    uint64_t recent[THREAD_COUNTER_COUNT]; // equal to `total` for a new thread
};

struct thread_table {
    struct thread_row *rows;          // in order of tid
    const struct thread_row **sorted; // by thread_table_sort
    size_t row_count;
};
extern struct thread_table thread_table;

// Usage sorts from the most, and the others in ascending order.
enum sort_key { SORT_CPU, SORT_SWITCHES, SORT_DELAY, SORT_TOTAL_CPU, SORT_TID, SORT_NAME, SORT_KEY_COUNT };

// Reads the target again. Call thread_table_sort before using `sorted`.
void thread_table_update(void);
void thread_table_sort(enum sort_key key, bool is_reversed);

// Writes the row's state and wait reason, as `goro dump` does.
void thread_row_write_state(struct output *out, const struct thread_row *row);

// Writes the wait reason briefly, or the state if there is none.
void thread_row_write_activity(struct output *out, const struct thread_row *row);

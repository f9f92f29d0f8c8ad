#include "preload/cli/thread_table.h"

#include <stdlib.h>
#include <string.h>

#include "preload/cli/command.h"
#include "preload/cli/target.h"
#include "preload/inspect/names.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct thread_table thread_table;

// A G is charged only at the end of a batch of turns, so for a G on an M this adds the M's uncharged time.
static int64_t read_cpu_time(const struct g *g) {
    struct m_snapshot m;
    const struct m *locked_m = g->locked_m, *address = locked_m ? locked_m : g->m;
    if (!address || !state_read_m(&target.reader, address, &m))
        return g->cpu_ns;
    int64_t m_cpu_ns = strtol(target_read_task_line(target_get_outer_tid(m.tid), "schedstat", ""), NULL, 10);
    int64_t uncharged_ns =
        MIN(m_cpu_ns - m.charged_cpu_ns, read_kernel_clock(CLOCK_MONOTONIC) - m.charged_until);
    return g->cpu_ns + MAX(uncharged_ns, 0);
}

static struct thread_row create_row(const struct goroutine *goroutine) {
    const struct g *g = &goroutine->thread.g;
    struct thread_row row = {
        .tid = goroutine->thread.tid,
        .state = goroutine->state,
        .name = state_read_thread_name(&target.reader, &goroutine->thread),
        .wait = get_wait_reason(goroutine),
    };
    int64_t current_delay_ns = row.state == G_RUNNABLE ? MAX(row.wait.elapsed_ns, 0) : 0;
    row.total[COUNTER_CPU_NS] = (uint64_t)read_cpu_time(g);
    row.total[COUNTER_SWITCHES] = g->usage.switch_count;
    row.total[COUNTER_DELAY_NS] = (uint64_t)(g->usage.delay_ns + current_delay_ns);
    return row;
}

static int compare_tids(const void *a, const void *b) {
    const struct thread_row *first = a, *second = b;
    return COMPARE(first->tid, second->tid);
}

static const struct thread_row *find_row(int tid) {
    const struct thread_row key = {.tid = tid};
    return thread_table.rows
               ? bsearch(&key, thread_table.rows, thread_table.row_count, sizeof key, compare_tids)
               : NULL;
}

// The estimate for a turn or a delay in progress may exceed its final value, so a total is kept from falling.
static void subtract_previous_totals(struct thread_row *row) {
    const struct thread_row *previous = find_row(row->tid);
    for (enum thread_counter counter = 0; counter < THREAD_COUNTER_COUNT; counter++) {
        uint64_t previous_total = previous ? previous->total[counter] : 0;
        row->total[counter] = MAX(row->total[counter], previous_total);
        row->recent[counter] = row->total[counter] - previous_total;
    }
}

void thread_table_update(void) {
    size_t row_count = 0, capacity = 64;
    struct thread_row *rows = check_allocation(calloc(capacity, sizeof *rows));
    struct goroutine goroutine;
    for (uint32_t slot = 0; state_read_next_goroutine(&target.reader, &slot, &goroutine); row_count++) {
        if (row_count == capacity)
            rows = check_allocation(reallocarray(rows, capacity *= 2, sizeof *rows));
        rows[row_count] = create_row(&goroutine);
        subtract_previous_totals(&rows[row_count]);
    }
    qsort(rows, row_count, sizeof *rows, compare_tids);
    free(thread_table.rows);
    free(thread_table.sorted);
    thread_table = (struct thread_table){rows, check_allocation(calloc(capacity, sizeof(void *))), row_count};
}

static int compare_by_key(const struct thread_row *first, const struct thread_row *second,
                          enum sort_key key) {
    static const enum thread_counter counters[] = {
        [SORT_CPU] = COUNTER_CPU_NS, [SORT_SWITCHES] = COUNTER_SWITCHES, [SORT_DELAY] = COUNTER_DELAY_NS};
    if (key == SORT_TID)
        return compare_tids(first, second);
    if (key == SORT_NAME)
        return strcmp(first->name.text, second->name.text);
    if (key == SORT_TOTAL_CPU)
        return COMPARE(second->total[COUNTER_CPU_NS], first->total[COUNTER_CPU_NS]);
    return COMPARE(second->recent[counters[key]], first->recent[counters[key]]);
}

static int compare_rows(const void *a, const void *b, void *key) {
    const struct thread_row *const *first = a, *const *second = b;
    int order = compare_by_key(*first, *second, *(enum sort_key *)key);
    return order ? order : compare_tids(*first, *second);
}

void thread_table_sort(enum sort_key key, bool is_reversed) {
    const struct thread_row **sorted = thread_table.sorted;
    size_t row_count = thread_table.row_count;
    for (size_t i = 0; i < row_count; i++)
        sorted[i] = &thread_table.rows[i];
    qsort_r(sorted, row_count, sizeof(void *), compare_rows, &key);
    for (size_t i = 0; is_reversed && i < row_count / 2; i++) {
        const struct thread_row *row = sorted[i];
        sorted[i] = sorted[row_count - 1 - i];
        sorted[row_count - 1 - i] = row;
    }
}

static bool is_live(int tid) {
    return find_row(tid);
}

void thread_row_write_state(struct output *out, const struct thread_row *row) {
    output_format(out, "%s", get_g_state_name(row->state));
    wait_reason_write(out, &row->wait, is_live);
}

void thread_row_write_activity(struct output *out, const struct thread_row *row) {
    if (row->wait.number < 0)
        output_format(out, "%s", get_g_state_name(row->state));
    wait_reason_write_brief(out, &row->wait, is_live);
}

#include "preload/cli/top/screen.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "preload/cli/top/terminal.h"

enum { SUMMARY_LINE_COUNT = 3, MIN_WIDTH_FOR_ALL_COLUMNS = 80 };

// Collects text from the functions that escape it. It has no file, so text that does not fit is lost.
static struct output scratch;

static struct output *begin_text(void) {
    output_init(&scratch, -1);
    return &scratch;
}

static const char *end_text(void) {
    scratch.bytes[MIN(scratch.length, sizeof scratch.bytes - 1)] = '\0';
    return scratch.bytes;
}

__attribute__((format(printf, 2, 3))) static void draw_line(int y, const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    terminal_draw_text(y, 0, terminal_get_width(), STYLE_NORMAL, line);
}

// At most five characters, such as "9876", "12.3k" or "4.5M".
struct rate_text {
    char text[16];
};
static struct rate_text format_rate(const struct top_sample *sample, uint64_t count) {
    struct rate_text result;
    double rate = top_sample_get_rate(sample, count);
    const char *suffix = rate < 1e4 ? "" : rate < 1e6 ? "k" : "M";
    rate /= rate < 1e4 ? 1 : rate < 1e6 ? 1e3 : 1e6;
    snprintf(result.text, sizeof result.text, "%.*f%s", *suffix && rate < 99.9, rate, suffix);
    return result;
}

static void draw_summary(const struct top_sample *sample) {
    static const struct summary initial;
    const struct summary *current = sample->current,
                         *previous = sample->previous ? sample->previous : &initial;
    uint64_t load_sum = 0;
    for (size_t i = 0; i < current->scheduler.p_count; i++)
        load_sum += summary_get_load_percent(current, sample->previous, i);
    output_escaped(begin_text(), current->program_name.text);
    draw_line(0, "%s[%lu], up %s: %u Ps at %lu%% load, %lu Ms", end_text(), current->pid,
              format_duration(current->uptime).text, current->scheduler.p_count,
              load_sum / MAX(current->scheduler.p_count, 1), current->ms.live);
    draw_line(1, "%lu Gs: %lu running, %lu runnable, %lu syscall, %lu waiting; %lu locked", current->live,
              current->by_state[G_RUNNING], current->by_state[G_RUNNABLE], current->by_state[G_SYSCALL],
              current->by_state[G_WAITING], current->locked);
    draw_line(2, "per second: %s switches, %s hand-offs, %s new Gs",
              format_rate(sample, current->p_totals.switches - previous->p_totals.switches).text,
              format_rate(sample, current->handoffs - previous->handoffs).text,
              format_rate(sample, current->created - previous->created).text);
}

// Each column shows the value by which its key sorts. The wait reason follows them.
static const struct column {
    const char *title;
    enum sort_key key;
    int width;
} columns[] = {
    {"TID", SORT_TID, 9},      {"CPU%", SORT_CPU, 5},       {"SW/s", SORT_SWITCHES, 5},
    {"DELAY%", SORT_DELAY, 6}, {"TIME", SORT_TOTAL_CPU, 7}, {"NAME", SORT_NAME, 15},
};

static void format_cell(char *cell, size_t size, const struct top_sample *sample,
                        const struct thread_row *row, enum sort_key key) {
    if (key == SORT_TID) {
        snprintf(cell, size, "%d", row->tid);
    } else if (key == SORT_SWITCHES) {
        snprintf(cell, size, "%s", format_rate(sample, row->recent[COUNTER_SWITCHES]).text);
    } else if (key == SORT_TOTAL_CPU) {
        snprintf(cell, size, "%s", format_duration(row->total[COUNTER_CPU_NS]).text);
    } else if (key == SORT_NAME) {
        output_escaped(begin_text(), row->name.text);
        snprintf(cell, size, "%.*s", (int)size - 1, end_text());
    } else {
        snprintf(cell, size, "%.1f",
                 top_sample_get_percent(sample, row, key == SORT_CPU ? COUNTER_CPU_NS : COUNTER_DELAY_NS));
    }
}

static const char *format_activity(const struct thread_row *row) {
    thread_row_write_activity(begin_text(), row);
    return end_text();
}

// Draws the titles if `row` is NULL.
static void draw_row(int y, const struct top_sample *sample, const struct top_view *view,
                     const struct thread_row *row) {
    enum text_style style = !row ? STYLE_REVERSE : row->state == G_RUNNING ? STYLE_BOLD : STYLE_NORMAL;
    int x = 0;
    for (const struct column *column = columns; column < columns + ARRAY_SIZE(columns); column++) {
        bool is_sort_column = column->key == view->sort_key;
        if (column->key == SORT_TOTAL_CPU && terminal_get_width() < MIN_WIDTH_FOR_ALL_COLUMNS &&
            !is_sort_column)
            continue;
        char cell[128], aligned[sizeof cell];
        if (row)
            format_cell(cell, sizeof cell, sample, row, column->key);
        snprintf(aligned, sizeof aligned, "%*s", column->key == SORT_NAME ? 0 : column->width,
                 row ? cell : column->title);
        terminal_draw_text(y, x, column->width, style, aligned);
        x += column->width;
        bool is_ascending = (view->sort_key == SORT_TID || view->sort_key == SORT_NAME) != view->is_reversed;
        terminal_draw_text(y, x++, 1, style, row || !is_sort_column ? " " : is_ascending ? "^" : "v");
    }
    terminal_draw_text(y, x, terminal_get_width(), style, row ? format_activity(row) : "WAIT");
}

long top_screen_get_page_size(const struct top_view *view) {
    return MAX(terminal_get_height() - 1 - (view->shows_scheduler ? 0 : SUMMARY_LINE_COUNT + 1), 1);
}

// Returns the number of rows to draw.
static long limit_scrolling(struct top_view *view, long row_count) {
    long page_size = top_screen_get_page_size(view);
    view->first_row = MAX(MIN(view->first_row, row_count - page_size), 0);
    return MIN(page_size, row_count);
}

static void draw_threads(const struct top_sample *sample, struct top_view *view) {
    long visible_count = limit_scrolling(view, (long)thread_table.row_count);
    thread_table_sort(view->sort_key, view->is_reversed);
    draw_summary(sample);
    draw_row(SUMMARY_LINE_COUNT, sample, view, NULL);
    for (int i = 0; i < visible_count; i++)
        draw_row(SUMMARY_LINE_COUNT + 1 + i, sample, view, thread_table.sorted[view->first_row + i]);
}

static void draw_scheduler(const struct top_sample *sample, struct top_view *view) {
    summary_write_overview(begin_text(), sample->current, sample->previous);
    if (sample->current->phase != PHASE_DORMANT)
        summary_write_details(&scratch, sample->current, sample->previous);
    const char *text = end_text();
    long line_count = 0;
    for (const char *character = text; *character; character++)
        line_count += *character == '\n';
    long visible_count = limit_scrolling(view, line_count);
    for (long i = -view->first_row; i < visible_count; i++, text = strchrnul(text, '\n') + 1)
        if (i >= 0)
            terminal_draw_text((int)i, 0, terminal_get_width(), STYLE_NORMAL, text);
}

void top_screen_draw(const struct top_sample *sample, struct top_view *view) {
    terminal_erase();
    if (view->shows_scheduler || sample->current->phase == PHASE_DORMANT)
        draw_scheduler(sample, view);
    else
        draw_threads(sample, view);
    terminal_draw_text(
        terminal_get_height() - 1, 0, terminal_get_width(), STYLE_REVERSE,
        terminal_get_width() < MIN_WIDTH_FOR_ALL_COLUMNS
            ? "q quit  v view  r reverse  sort: c s d t n i"
            : "q quit  v view  r reverse  sort: c cpu, s sw/s, d delay, t time, n name, i tid");
    terminal_refresh();
}

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "preload/cli/command.h"
#include "preload/cli/target.h"
#include "preload/cli/top/plain.h"
#include "preload/cli/top/screen.h"
#include "preload/cli/top/terminal.h"

// The first screen needs an interval for its rates too.
#define MAX_FIRST_INTERVAL_NS (200 * MILLISECOND)

struct top_options {
    int64_t delay_ns;
    long update_count;
};

enum top_end { END_COUNT_REACHED, END_QUIT, END_TARGET_GONE };

static void sleep_for(int64_t duration_ns) {
    const struct timespec duration = time_to_spec(duration_ns);
    nanosleep(&duration, NULL);
}

static enum top_end run_plain(struct top_sample *sample, struct top_options options) {
    for (long i = 0; i < options.update_count; i++) {
        if (i)
            sleep_for(options.delay_ns);
        if (!top_sample_update(sample))
            return END_TARGET_GONE;
        output_format(&standard_output, "%s", i ? "\n" : "");
        top_write_plain(&standard_output, sample);
        flush_standard_output();
    }
    return END_COUNT_REACHED;
}

// The capitals are those of top(1).
static void apply_key(struct top_view *view, int key) {
    static const char sort_keys[SORT_KEY_COUNT][4] = {
        [SORT_CPU] = "cP",       [SORT_SWITCHES] = "s", [SORT_DELAY] = "d",
        [SORT_TOTAL_CPU] = "tT", [SORT_TID] = "iN",     [SORT_NAME] = "n"};
    for (enum sort_key sort_key = 0; sort_key < SORT_KEY_COUNT; sort_key++)
        if (strchr(sort_keys[sort_key], key))
            *view = (struct top_view){.sort_key = sort_key};
    if (key == 'r' || key == 'R')
        *view = (struct top_view){view->sort_key, !view->is_reversed};
    else if (key == 'v')
        *view = (struct top_view){view->sort_key, view->is_reversed, !view->shows_scheduler};
    else if (key == TERMINAL_DOWN || key == TERMINAL_UP)
        view->first_row += key == TERMINAL_DOWN ? 1 : -1;
    else if (key == TERMINAL_PAGE_DOWN || key == TERMINAL_PAGE_UP)
        view->first_row += (key == TERMINAL_PAGE_DOWN ? 1 : -1) * top_screen_get_page_size(view);
    else if (key == TERMINAL_HOME || key == TERMINAL_END)
        view->first_row = key == TERMINAL_END ? INT_MAX : 0;
}

// Redraws after each key, which includes a change of size. Returns false if the user has quit.
static bool handle_keys_until(int64_t deadline, const struct top_sample *sample, struct top_view *view) {
    for (int64_t remaining_ns; (remaining_ns = deadline - read_kernel_clock(CLOCK_MONOTONIC)) > 0;) {
        int key = terminal_read_key((int)(remaining_ns / MILLISECOND) + 1);
        if (key == 'q' || key == 'Q' || key == TERMINAL_HANGUP)
            return false;
        if (key == TERMINAL_TIMEOUT)
            continue;
        apply_key(view, key);
        top_screen_draw(sample, view);
    }
    return true;
}

static enum top_end run_interactive(struct top_sample *sample, struct top_options options) {
    struct top_view view = {.sort_key = SORT_CPU};
    if (!top_sample_update(sample))
        return END_TARGET_GONE;
    sleep_for(MIN(options.delay_ns, MAX_FIRST_INTERVAL_NS));
    for (long i = 0; i < options.update_count; i++) {
        if (i && !handle_keys_until(read_kernel_clock(CLOCK_MONOTONIC) + options.delay_ns, sample, &view))
            return END_QUIT;
        if (!top_sample_update(sample))
            return END_TARGET_GONE;
        top_screen_draw(sample, &view);
    }
    return END_COUNT_REACHED;
}

static int top_main(int argc, char **argv) {
    static const struct option long_options[] = {
        {"delay", required_argument, NULL, 'd'}, {"count", required_argument, NULL, 'n'}, HELP_OPTION, {0}};
    struct top_options options = {SECOND, LONG_MAX};
    struct top_sample sample = {0};
    for (int option; (option = get_next_option(argc, argv, ":hd:n:", long_options)) != -1;) {
        if (option == 'd')
            options.delay_ns = parse_seconds(optarg, "the delay");
        else
            options.update_count = parse_count(optarg, "the count", INT_MAX);
    }
    target_open(parse_pid(argc, argv));
    bool is_interactive = terminal_open();
    enum top_end end = is_interactive ? run_interactive(&sample, options) : run_plain(&sample, options);
    if (is_interactive)
        terminal_close();
    if (is_interactive && end == END_COUNT_REACHED) // closing the terminal has removed the last screen
        top_write_plain(&standard_output, &sample);
    if (end == END_TARGET_GONE)
        print_warning("process %d has ended, or runs another program now", target.pid);
    return EXIT_SUCCESS;
}

const struct command top_command = {
    .name = "top",
    .arguments = "[-d SECONDS] [-n COUNT] PID",
    .description = "Monitor each thread's CPU usage, switches and wait reason",
    .options = "  -d, --delay SECONDS  the interval between updates (default: 1)\n"
               "  -n, --count COUNT    exit after COUNT updates (default: no limit)\n",
    .main = top_main,
};

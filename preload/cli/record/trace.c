// `goro trace` reads the events from the shared buffer once the recording has ended.
#include <stdlib.h>

#include "preload/cli/command.h"
#include "preload/cli/record/output_file.h"
#include "preload/cli/record/periodic_task.h"
#include "preload/cli/record/session.h"
#include "preload/cli/remote_memory.h"
#include "preload/cli/target.h"
#include "preload/trace/trace_export.h"

#define POLL_INTERVAL_NS (20 * MILLISECOND)
#define THREAD_LIST_INTERVAL_NS (200 * MILLISECOND)

enum { DEFAULT_MEGABYTES = 32, OPTION_FLIGHT_RECORDER = 256, OPTION_BUFFER };

struct trace_options {
    struct recording_request request;
    int64_t duration_ns;
    const char *path;
};

static struct trace_options read_options(int argc, char **argv) {
    static const struct option long_options[] = {
        {"duration", required_argument, NULL, 'd'},
        {"output", required_argument, NULL, 'o'},
        {"flight-recorder", no_argument, NULL, OPTION_FLIGHT_RECORDER},
        {"buffer", required_argument, NULL, OPTION_BUFFER},
        HELP_OPTION,
        {0},
    };
    struct trace_options options = {{.kind = RECORDING_TRACE, .trace_megabytes = DEFAULT_MEGABYTES},
                                    NO_DEADLINE};
    for (int option; (option = get_next_option(argc, argv, ":hd:o:", long_options)) != -1;) {
        if (option == 'd')
            options.duration_ns = parse_seconds(optarg, "the duration");
        else if (option == 'o')
            options.path = optarg;
        else if (option == OPTION_FLIGHT_RECORDER)
            options.request.is_ring = true;
        else
            options.request.trace_megabytes =
                (uint32_t)parse_count(optarg, "the buffer size in MiB", MAX_TRACE_MEGABYTES);
    }
    if (!options.path)
        exit_with_error(EXIT_USAGE, "trace requires -o FILE; try 'goro trace --help'");
    return options;
}

// Keeps the previous list if the process ends meanwhile.
static void read_threads(struct trace_source *source) {
    struct trace_thread *list = NULL, thread;
    size_t count = 0, capacity = 0;
    remote_invalidate_cache();
    struct thread_name default_name = state_read_thread_name(&target.reader, &(struct thread){0});
    for (uint32_t slot = 0; trace_read_next_thread(&target.reader, &slot, &thread);) {
        if (count == capacity)
            list = check_allocation(reallocarray(list, capacity = 2 * capacity + 1, sizeof *list));
        list[count++] = thread;
    }
    if (!target_is_alive()) {
        free(list);
        return;
    }
    free((void *)source->threads);
    source->threads = list;
    source->thread_count = count;
    source->default_name = default_name;
}

// The threads are listed repeatedly, so that the trace of a process that crashes has their names.
static void wait_for_end(struct trace_source *source, const struct trace_buffer *buffer) {
    struct periodic_task listing = {0};
    do {
        if (periodic_task_begin(&listing)) {
            read_threads(source);
            periodic_task_end(&listing, THREAD_LIST_INTERVAL_NS);
        }
    } while (!buffer->dropped && session_wait(POLL_INTERVAL_NS));
    read_threads(source);
}

static void write_trace(const char *path, struct trace_source *source, int64_t end_time) {
    source->end_time = NO_DEADLINE;
    const struct trace_dimensions dimensions = trace_export_measure(source);
    source->end_time = MAX(end_time, dimensions.last_event_time + 1);
    void *workspace = check_allocation(calloc(1, dimensions.workspace_bytes));
    trace_export_write(output_file_open(path), source, &dimensions, workspace);
    output_file_close();
    free(workspace);
}

static int trace_main(int argc, char **argv) {
    const struct trace_options options = read_options(argc, argv);
    int pid = parse_pid(argc, argv);
    output_file_check(options.path);
    target_open(pid);
    const struct recording *recording = session_start(&options.request, options.duration_ns);
    const struct trace_buffer *buffer = (const void *)recording->trace;
    struct trace_source source = {.pid = target.pid, .start_time = recording->start_time};
    wait_for_end(&source, buffer);
    session_stop();
    trace_source_set_buffer(&source, buffer,
                            trace_get_capacity((size_t)options.request.trace_megabytes << 20),
                            options.request.is_ring);
    write_trace(options.path, &source, recording->end_time);
    if (source.dropped_count)
        print_warning("the trace ended early, because its buffer of %u MiB was full; see --buffer and "
                      "--flight-recorder",
                      options.request.trace_megabytes);
    free((void *)source.threads);
    return EXIT_SUCCESS;
}

const struct command trace_command = {
    .name = "trace",
    .arguments = "[OPTION...] -o FILE PID",
    .description = "Record the scheduler events of a running process, for Perfetto",
    .options = "  -o, --output FILE    write Chrome trace JSON to FILE\n"
               "  -d, --duration SECONDS\n"
               "                       stop after SECONDS (default: at Ctrl-C, or when the process ends)\n"
               "      --flight-recorder\n"
               "                       keep the latest events, instead of stopping when the buffer is full\n"
               "      --buffer MIB     the size of the buffer, from 1 to 128 (default: 32)\n",
    .main = trace_main,
};

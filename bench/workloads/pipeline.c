// Items pass through a chain of threads that are connected by bounded queues; each stage computes for work_ns
// per item. Reports the time per item, including the time to fill and drain the pipeline.
#include "bench.h"

#define QUEUE_CAPACITY 8

static struct queue **input_queues; // indexed by stage; the entry after the last stage is NULL
static pthread_t *stages;
static long stage_count, work_ns;

static void *run_stage(void *index) {
    struct queue *input = input_queues[(long)index], *output = input_queues[(long)index + 1];
    long item_count = 0;
    for (long item; pop_item(input, &item); item_count++) {
        CHECK(item == item_count);
        run_fixed_work(work_ns);
        if (output)
            push_item(output, item);
    }
    if (output)
        close_queue(output);
    return (void *)item_count;
}

static void *produce_items(void *unused) {
    (void)unused;
    long item_count = 0;
    while (!is_stop_requested())
        push_item(input_queues[0], item_count++);
    close_queue(input_queues[0]);
    CHECK(join_threads(stages, stage_count) == item_count * stage_count);
    return (void *)item_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    stage_count = get_integer_option("threads", 4, 1);
    work_ns = get_integer_option("work_ns", 1000, 0);
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    input_queues = allocate_array(stage_count + 1, sizeof(struct queue *));
    for (long i = 0; i < stage_count; i++)
        input_queues[i] = create_queue(QUEUE_CAPACITY);
    stages = start_threads(stage_count, run_stage);
    report_measurement("item", run_workers(1, duration_ms, produce_items));
}

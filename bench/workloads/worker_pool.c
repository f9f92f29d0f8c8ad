// One thread submits tasks of work_ns to a pool of threads through a bounded queue. Reports the time per
// task.
#include "bench.h"

#define QUEUE_CAPACITY 64

static struct queue *task_queue;
static pthread_t *pool;
static long thread_count, work_ns;

// Returns the sum of the task numbers.
static void *execute_tasks(void *unused) {
    (void)unused;
    long sum = 0;
    for (long task; pop_item(task_queue, &task); sum += task)
        run_fixed_work(work_ns);
    return (void *)sum;
}

static void *submit_tasks(void *unused) {
    (void)unused;
    long task_count = 0;
    while (!is_stop_requested())
        push_item(task_queue, ++task_count);
    close_queue(task_queue);
    CHECK(join_threads(pool, thread_count) == task_count * (task_count + 1) / 2);
    return (void *)task_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    thread_count = get_integer_option("threads", 4, 1);
    work_ns = get_integer_option("work_ns", 1000, 0);
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    task_queue = create_queue(QUEUE_CAPACITY);
    pool = start_threads(thread_count, execute_tasks);
    report_measurement("task", run_workers(1, duration_ms, submit_tasks));
}

// The support library of the workloads. A workload is a plain pthread program: it takes NAME=VALUE arguments
// (--help lists them), verifies its result, and prints one "NAME VALUE UNIT" line per metric.
// Exit status: 0 success, 1 failed check, 2 invalid arguments, 77 skipped.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <time.h>

#define US 1000L
#define MS 1000000L
#define SECOND 1000000000L
#define BLOCK_SIZE 4096L

// report.c

#define CHECK(condition) ((condition) ? (void)0 : fail_check(__FILE__, __LINE__, #condition))
_Noreturn void fail_check(const char *file, int line, const char *condition);
_Noreturn void skip_workload(const char *reason);
void report_metric(const char *name, double value, const char *unit);

// The elapsed time and the CPU time that operation_count operations took.
struct measurement {
    long operation_count;
    long elapsed_ns;
    long cpu_ns;
};
// Prints the elapsed time per operation as `name`, and the CPU time per operation as cpu_per_operation.
void report_measurement(const char *name, struct measurement measurement);

// samples.c

// Sorts `samples_ns` in place.
long get_median(long *samples_ns, long count);
// Sorts `samples_ns`, then prints NAME.mean, NAME.p50, NAME.p99, NAME.max and
// "NAME.histogram LOWER_BOUND_NS:COUNT ...".
void report_samples(const char *name, long *samples_ns, long count);
// Appends to the process-wide sample buffer, overwriting the oldest sample when it is full. Thread-safe.
void record_sample(long sample_ns);
void report_recorded_samples(const char *name);

// options.c: call the get_* functions between begin_options and end_options.

void begin_options(int argc, char **argv);
long get_integer_option(const char *name, long default_value, long min_value);
// Returns an index into the NULL-terminated `choices`; the default is 0.
int get_choice_option(const char *name, const char *const *choices);
// Exits on --help or on an argument that no get_* call consumed.
void end_options(void);

// timing.c

long read_clock_ns(clockid_t clock);
// CLOCK_MONOTONIC.
long get_time_ns(void);
// The CPU time of this process and of its reaped children.
long get_cpu_time_ns(void);
struct timespec to_timespec(long ns);
void sleep_for(long duration_ns);
void sleep_until(long deadline_ns);
// Sleeps, and returns the time by which the sleep exceeded duration_ns.
long measure_sleep_lateness(long duration_ns);
// Busy-waits until duration_ns of wall-clock time have elapsed.
void spin_for(long duration_ns);
// Each measurement covers the time between these two calls.
struct measurement start_measurement(void);
struct measurement finish_measurement(struct measurement start, long operation_count);

// Executes a fixed number of instructions, which take about work_ns at 3 GHz. Unlike with spin_for, time
// spent preempted does not count.
static inline void run_fixed_work(long work_ns) {
    unsigned long state = 1;
    for (long i = work_ns; i > 0; i--) {
        state *= state;
        __asm__ volatile("" : "+r"(state));
    }
}

// Repeats a statement until duration_ms have elapsed, reading the clock before every iteration.
#define REPEAT_FOR_MS(duration_ms) \
    for (long deadline_ns = get_time_ns() + MS * (duration_ms); get_time_ns() < deadline_ns;)

// A loop for operations that are too short to read the clock after each. It is bounded by time rather than
// by count, because the runtimes differ in speed by a factor of up to 100:
//     struct timed_loop loop = start_timed_loop(duration_ms);
//     while (continue_timed_loop(&loop)) ...
// An unmeasured warm-up of duration_ms / 10 comes first.
struct timed_loop {
    long iteration_count; // includes the warm-up
    long next_check_iteration;
    long warmup_iteration_count;
    long duration_ns;
    struct measurement measurement;
};
struct timed_loop start_timed_loop(long duration_ms);
bool check_loop_deadline(struct timed_loop *loop);
void report_timed_loop(const char *name, const struct timed_loop *loop, long operations_per_iteration);

static inline bool continue_timed_loop(struct timed_loop *loop) {
    if (loop->iteration_count == loop->next_check_iteration && !check_loop_deadline(loop))
        return false;
    loop->iteration_count++;
    return true;
}

// threads.c: all threads have default attributes.

pthread_t start_thread(void *(*routine)(void *), long argument);
long join_thread(pthread_t thread);
// Returns false if pthread_create fails with EAGAIN. The thread cannot be joined.
bool try_start_thread(void *(*routine)(void *), long argument);
// Passes the indexes 0 to count - 1 as the arguments. The threads run until the process exits.
void start_background_threads(long count, void *(*routine)(void *));
// Passes the indexes 0 to count - 1 as the arguments. The caller passes the result to join_threads.
pthread_t *start_threads(long count, void *(*routine)(void *));
// Frees `threads`, and returns the sum of their return values.
long join_threads(pthread_t *threads, long count);

// Runs `count` threads for duration_ms. `routine` loops until is_stop_requested() and returns its operation
// count.
struct measurement run_workers(long count, long duration_ms, void *(*routine)(void *));
extern atomic_bool stop_requested;

static inline bool is_stop_requested(void) {
    return atomic_load_explicit(&stop_requested, memory_order_relaxed);
}

// background.c: CPU-bound load for the scheduling workloads.

// Reads the option `cpus`, whose default is the size of the affinity mask.
long get_cpu_count_option(void);
// Reads the options `cpus` and `scale`, and returns their product.
long get_load_factor_option(void);
// Starts threads that repeat 50 us work units until the process exits. Call it at most once.
void start_compute_threads(long count);
long count_completed_work_units(void);

// queue.c: a bounded blocking FIFO queue, made of a mutex and two condition variables.

struct queue *create_queue(long capacity);
void push_item(struct queue *queue, long item);
// Returns false once `queue` is closed and empty.
bool pop_item(struct queue *queue, long *item);
void close_queue(struct queue *queue);

// sockets.c: TCP sockets are bound to 127.0.0.1 and have TCP_NODELAY set.

// Stores the port that the kernel chose in *port.
int listen_on_loopback(long *port);
int accept_connection(int listener);
// Closing the result resets the connection, so that no port remains in TIME_WAIT for the next run.
int connect_to_loopback(long port);
void send_message(int fd, const void *message, size_t size);
// Returns false if the peer closed or reset the connection before the first byte.
bool receive_message(int fd, void *message, size_t size);

// system.c

// Returns zeroed memory; never NULL.
void *allocate_array(long count, size_t element_size);
long get_allowed_cpu_count(void);
void pin_to_cpu(long cpu);
// Raises RLIMIT_NOFILE to its hard limit, and returns the number of descriptors that a workload may open.
long raise_descriptor_limit(void);
// Returns the number after "key:" in a file such as /proc/meminfo, or -1 if the file or the key is missing.
long read_proc_field(const char *path, const char *key);
// Checks that `child` exits with status 0.
void wait_for_child(pid_t child);
long call_futex(atomic_int *word, int operation, int value);

// temp_file.c

// Creates an unlinked file in $TMPDIR or /var/tmp, synced and without read-ahead. The first long of each
// block is its index.
int create_temp_file(long block_count);
void skip_if_tmpfs(int fd);
void read_block(int fd, long block_index);
void write_block(int fd, long block_index);
void evict_page_cache(int fd);

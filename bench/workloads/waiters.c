// Creates threads that stay blocked, and reports the time and the memory per thread, page tables included.
// Stops early if pthread_create fails with EAGAIN or MemAvailable falls below MIN_AVAILABLE_KIB.
#include "bench.h"

#define MIN_AVAILABLE_KIB (1024L * 1024)

static sem_t unposted_semaphore;
static atomic_long started_count;

static void *wait_forever(void *unused) {
    (void)unused;
    started_count++;
    sem_wait(&unposted_semaphore);
    fail_check(__FILE__, __LINE__, "a blocked thread returned");
}

static long get_page_table_kib(void) {
    return read_proc_field("/proc/self/status", "VmPTE");
}

static long get_process_memory_kib(void) {
    return read_proc_field("/proc/self/status", "VmRSS") + get_page_table_kib();
}

// Kernel stacks, tasks and mappings are accounted only system-wide.
static long get_kernel_memory_kib(void) {
    return read_proc_field("/proc/meminfo", "KernelStack") + read_proc_field("/proc/meminfo", "SUnreclaim");
}

static bool is_memory_low(long created_count) {
    return created_count % 8192 == 0 && read_proc_field("/proc/meminfo", "MemAvailable") < MIN_AVAILABLE_KIB;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long thread_count = get_integer_option("threads", 10000, 1);
    end_options();

    CHECK(sem_init(&unposted_semaphore, 0, 0) == 0);
    // Excludes the one-time initialization that the first thread triggers.
    start_thread(wait_forever, 0);
    long process_kib = get_process_memory_kib(), kernel_kib = get_kernel_memory_kib();
    long page_table_kib = get_page_table_kib(), created_count = 0;
    struct measurement start = start_measurement();
    while (created_count < thread_count && !is_memory_low(created_count) &&
           try_start_thread(wait_forever, created_count))
        created_count++;
    while (started_count <= created_count)
        sleep_for(100 * US);
    struct measurement creation = finish_measurement(start, created_count);
    if (created_count == 0)
        skip_workload("the thread limit or the available memory allows no thread");

    process_kib = get_process_memory_kib() - process_kib;
    kernel_kib = get_kernel_memory_kib() - kernel_kib;
    page_table_kib = get_page_table_kib() - page_table_kib;
    report_measurement("create", creation);
    report_metric("page_tables", (double)page_table_kib / (double)created_count, "KiB");
    report_metric("memory", (double)(process_kib + (kernel_kib > 0 ? kernel_kib : 0)) / (double)created_count,
                  "KiB");
    report_metric("threads", (double)created_count, "threads");
}

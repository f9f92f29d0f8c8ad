// Threads access a table under one rwlock; one access in write_every is a write. Reports the time per lock
// and unlock.
#include "bench.h"

#define TABLE_SIZE 32

static _Alignas(64) pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static long table[TABLE_SIZE], write_interval;

static void *access_table(void *unused) {
    (void)unused;
    long operation_count = 0;
    for (; !is_stop_requested(); operation_count++) {
        if (operation_count % write_interval == 0) {
            pthread_rwlock_wrlock(&lock);
            for (int i = 0; i < TABLE_SIZE; i++)
                table[i]++;
        } else {
            pthread_rwlock_rdlock(&lock);
            for (int i = 1; i < TABLE_SIZE; i++)
                CHECK(table[i] == table[0]);
        }
        pthread_rwlock_unlock(&lock);
    }
    return (void *)operation_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long thread_count = get_integer_option("threads", 16, 1), duration_ms = get_integer_option("ms", 1000, 1);
    write_interval = get_integer_option("write_every", 10, 1);
    end_options();

    report_measurement("lock", run_workers(thread_count, duration_ms, access_table));
}

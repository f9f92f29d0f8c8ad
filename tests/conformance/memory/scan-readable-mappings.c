// Every page of the anonymous rw-p mappings in /proc/self/maps is readable, as conservative garbage
// collectors assume, and stays so while no thread runs. Skipped on glibc 2.42 and later, whose stack guards
// are not separate mappings.
#include "calls.h"
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <sys/stat.h>

enum { PAGE_BYTES = 4096, STACK_BYTES = 256 << 10, THREAD_COUNT = 8 };
enum { RECLAIM_DELAY_MS = 3200 }; // goro releases unused stacks within this time

static pthread_barrier_t barrier;
static char *volatile current_line;

static void report_fault(int sig, siginfo_t *info, void *context) {
    FAIL("a read of %p raised signal %d in the mapping %s", info->si_addr, sig, current_line);
}

static void wait_for_scan(long id) {
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

static void open_fifo(long path) {
    REQUIRE(open((const char *)path, O_RDONLY) >= 0);
}

// Each thread takes a kernel thread while it waits for a writer.
static void run_blocking_threads(void) {
    char path[] = "/tmp/goro-fifo-XXXXXX";
    REQUIRE(close(mkstemp(path)) == 0 && unlink(path) == 0 && mkfifo(path, 0600) == 0);
    pthread_t threads[2 * THREAD_COUNT];
    for (int i = 0; i < 2 * THREAD_COUNT; i++)
        threads[i] = start_thread(open_fifo, (long)path);
    sleep_ms(BLOCK_DELAY_MS);
    REQUIRE(open(path, O_WRONLY) >= 0);
    join_threads(threads, 2 * THREAD_COUNT);
    REQUIRE(unlink(path) == 0);
}

static void scan_mappings(long delay_ms) {
    static char text[1 << 20];
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(maps != NULL);
    size_t length = fread(text, 1, sizeof text - 1, maps);
    text[length] = '\0';
    sleep_ms(delay_ms);
    int mapping_count = 0;
    for (current_line = strtok(text, "\n"); current_line; current_line = strtok(NULL, "\n")) {
        unsigned long start, end;
        char permissions[5], path[2];
        int field_count =
            sscanf(current_line, "%lx-%lx %4s %*x %*s %*u %1s", &start, &end, permissions, path);
        if (field_count != 3 || strcmp(permissions, "rw-p") != 0)
            continue;
        for (unsigned long address = start; address < end; address += PAGE_BYTES)
            (void)*(volatile char *)address;
        mapping_count++;
    }
    CHECK(mapping_count > 0, "/proc/self/maps lists no anonymous rw-p mapping");
    fclose(maps);
}

int main(void) {
    if (strverscmp(gnu_get_libc_version(), "2.42") >= 0)
        return SKIP;
    install_handler(SIGSEGV, report_fault, 0);
    pthread_attr_t attr;
    REQUIRE(pthread_attr_init(&attr) == 0 && pthread_attr_setstacksize(&attr, STACK_BYTES) == 0);
    REQUIRE(pthread_barrier_init(&barrier, NULL, THREAD_COUNT + 1) == 0);
    pthread_t threads[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++)
        threads[i] = start_thread_with_attr(&attr, wait_for_scan, i);
    pthread_barrier_wait(&barrier);
    scan_mappings(0);
    pthread_barrier_wait(&barrier);
    join_threads(threads, THREAD_COUNT);
    run_blocking_threads();
    scan_mappings(RECLAIM_DELAY_MS);
}

// A blocked pipe read takes the page fault on its buffer in the reading thread, so the writing thread can
// resolve that fault through userfaultfd. This is set up once before the first thread and once after it.
#include "calls.h"
#include <linux/userfaultfd.h>
#include <stdint.h>

enum { ROUND_COUNT = 200, PAGE_BYTES = 4096 };
static int request_pipe[2], reply_pipe[2];
static char *pages;

static void read_into_pages(long unused) {
    for (long round = 0; round < ROUND_COUNT; round++) {
        REQUIRE(read(request_pipe[0], pages + round * PAGE_BYTES, 1) == 1);
        write_byte(reply_pipe[1], 0);
    }
}

// fault_fd is -1 if the pages are not registered with userfaultfd.
static void run_round_trips(int fault_fd) {
    pthread_t reader = start_thread(read_into_pages, 0);
    for (int round = 0; round < ROUND_COUNT; round++) {
        write_byte(request_pipe[1], 0);
        if (fault_fd >= 0) {
            struct uffd_msg fault;
            REQUIRE(read(fault_fd, &fault, sizeof fault) == sizeof fault);
            struct uffdio_zeropage zero_page = {{fault.arg.pagefault.address, PAGE_BYTES}};
            REQUIRE(ioctl(fault_fd, UFFDIO_ZEROPAGE, &zero_page) == 0);
        }
        read_byte(reply_pipe[0]);
    }
    join_thread(reader);
}

static void test_reader_faults(void) {
    size_t size = (size_t)ROUND_COUNT * PAGE_BYTES;
    int fault_fd = (int)syscall(SYS_userfaultfd, 0);
    REQUIRE(fault_fd >= 0);
    pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(ioctl(fault_fd, UFFDIO_API, &(struct uffdio_api){UFFD_API}) == 0);
    struct uffdio_register range = {{(uintptr_t)pages, size}, UFFDIO_REGISTER_MODE_MISSING};
    REQUIRE(ioctl(fault_fd, UFFDIO_REGISTER, &range) == 0);
    run_round_trips(fault_fd);
}

int main(void) {
    if (syscall(SYS_userfaultfd, 0) < 0)
        return SKIP;
    for (int starts_threaded = 0; starts_threaded < 2; starts_threaded++) {
        pid_t child = fork_checked();
        if (!child) {
            alarm(2 * TIMEOUT_MS / 1000);
            REQUIRE(pipe(request_pipe) == 0 && pipe(reply_pipe) == 0);
            if (starts_threaded) {
                pages = map_shared_memory((size_t)ROUND_COUNT * PAGE_BYTES);
                run_round_trips(-1);
            }
            test_reader_faults();
            _exit(0);
        }
        wait_for_child(child, 0);
    }
}

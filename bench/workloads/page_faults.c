// Threads fault concurrently on pages that userfaultfd handler threads supply after 2 ms each. Reports the
// time until all threads have read their pages.
#include "bench.h"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGES_PER_THREAD 2

static volatile char *region;
static unsigned long page_size;
static int fault_fd;

static void *handle_faults(void *unused) {
    for (struct uffd_msg message; read(fault_fd, &message, sizeof message) > 0;) {
        sleep_for(2 * MS);
        struct uffdio_zeropage request = {.range = {message.arg.pagefault.address & -page_size, page_size}};
        // A fault that a signal interrupted is reported again.
        CHECK(ioctl(fault_fd, UFFDIO_ZEROPAGE, &request) == 0 || errno == EEXIST);
    }
    return unused;
}

static void *read_pages(void *index) {
    for (unsigned long page = 0; page < PAGES_PER_THREAD; page++)
        CHECK(region[((unsigned long)index * PAGES_PER_THREAD + page) * page_size] == 0);
    return NULL;
}

static void register_region(size_t size) {
    region = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(region != MAP_FAILED);
    fault_fd = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
    if (fault_fd < 0)
        skip_workload("userfaultfd is unavailable");
    struct uffdio_register request = {.range = {(unsigned long)region, size},
                                      .mode = UFFDIO_REGISTER_MODE_MISSING};
    CHECK(ioctl(fault_fd, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0);
    CHECK(ioctl(fault_fd, UFFDIO_REGISTER, &request) == 0);
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long thread_count = get_integer_option("threads", 32, 1);
    end_options();

    page_size = (unsigned long)getpagesize();
    register_region((size_t)thread_count * PAGES_PER_THREAD * page_size);
    start_background_threads(thread_count, handle_faults);
    struct measurement start = start_measurement();
    join_threads(start_threads(thread_count, read_pages), thread_count);
    report_measurement("elapsed", finish_measurement(start, 1));
}

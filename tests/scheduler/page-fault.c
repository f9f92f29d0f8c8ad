// usage: page-fault load|write|pread|nanosleep|futex main|other
// The selected thread accesses an unpopulated userfaultfd page, with a load or through a syscall. The other
// thread resolves the fault. Exits with SKIP if userfaultfd is not permitted.
#include "../support/calls.h"
#include <linux/userfaultfd.h>
#include <stdint.h>

enum { PAGE_BYTES = 4096, PAGE_COUNT = 3 };
static const char *operation;
static char *pages;
static int userfault_fd;
// The contents of every page. They start with a valid timeout for nanosleep.
static const union {
    struct timespec timeout;
    char bytes[PAGE_BYTES];
} contents __attribute__((aligned(PAGE_BYTES))) = {{0, 1000}};

static void access_page(struct timespec *page) {
    int fds[2], file = open("page-fault", O_RDONLY);
    REQUIRE(file >= 0 && pipe(fds) == 0);
    if (!strcmp(operation, "write"))
        REQUIRE(write(fds[1], page, 1) == 1 && read_byte(fds[0]) == 0);
    else if (!strcmp(operation, "pread"))
        REQUIRE(pread(file, page, 4, 0) == 4 && !memcmp(page, "\177ELF", 4));
    else if (!strcmp(operation, "nanosleep"))
        REQUIRE(nanosleep(page, NULL) == 0);
    else if (!strcmp(operation, "futex"))
        EXPECT_ERRNO(call_futex(page, FUTEX_WAIT_PRIVATE, 1), EAGAIN);
    REQUIRE(page->tv_nsec == contents.timeout.tv_nsec);
    close(file);
    close_pair(fds);
}

static void access_pages(long id) {
    for (int i = 0; i < PAGE_COUNT; i++)
        access_page((struct timespec *)(pages + i * PAGE_BYTES));
}

static void resolve_faults(long id) {
    for (int resolved_count = 0; resolved_count < PAGE_COUNT;) {
        struct uffd_msg message;
        REQUIRE(read(userfault_fd, &message, sizeof message) == sizeof message);
        sleep_ms(1); // verifies that timers still expire
        struct uffdio_copy copy = {message.arg.pagefault.address, (uintptr_t)&contents, PAGE_BYTES};
        if (ioctl(userfault_fd, UFFDIO_COPY, &copy) == 0)
            resolved_count++;
        else
            REQUIRE(errno == EEXIST); // a signal restarts the fault, which is then reported twice
    }
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3);
    operation = argv[1];
    // Handling kernel-mode faults requires CAP_SYS_PTRACE.
    userfault_fd = syscall(SYS_userfaultfd, strcmp(operation, "load") ? 0 : UFFD_USER_MODE_ONLY);
    if (userfault_fd < 0)
        return SKIP;
    pages = mmap(NULL, PAGE_COUNT * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct uffdio_register range = {{(uintptr_t)pages, PAGE_COUNT * PAGE_BYTES},
                                    UFFDIO_REGISTER_MODE_MISSING};
    REQUIRE(ioctl(userfault_fd, UFFDIO_API, &(struct uffdio_api){UFFD_API}) == 0);
    REQUIRE(ioctl(userfault_fd, UFFDIO_REGISTER, &range) == 0);

    int main_faults = !strcmp(argv[2], "main");
    pthread_t other = start_thread(main_faults ? resolve_faults : access_pages, 0);
    (main_faults ? access_pages : resolve_faults)(0);
    join_thread(other);
}

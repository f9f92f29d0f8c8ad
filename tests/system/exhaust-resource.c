// usage: exhaust-resource mappings|descriptors|tasks before|after FREE_COUNT
// Allocates all but FREE_COUNT units of a resource, before or after the first thread is created. Then
// pthread_create must succeed or return EAGAIN, and every existing thread must complete run_worker. After the
// resource is released, BATCH_SIZE threads must start. Prints how many started while it was exhausted.
#include "../support/calls.h"
#include <sys/prctl.h>

enum {
    BATCH_SIZE = 12,
    ATTEMPT_COUNT = 100,
    PAGE_BYTES = 4096,
    MAX_MAPPINGS = 1 << 21,
    MAX_ALLOCATIONS = 256,
    SEPARATE_MAPPINGS = 64
};

static char *region;
static long allocations[MAX_ALLOCATIONS];
static int allocation_count;

static void record_allocation(long handle) {
    CHECK(allocation_count < MAX_ALLOCATIONS, "allocated %d units without reaching the limit",
          allocation_count);
    allocations[allocation_count++] = handle;
}

// Splitting one region creates mappings fastest. The last ones are separate, so each can be unmapped alone.
static void exhaust_mappings(void) {
    region = mmap(NULL, (size_t)MAX_MAPPINGS * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(region != MAP_FAILED);
    long page = 1;
    while (mprotect(region + page * PAGE_BYTES, PAGE_BYTES, PROT_READ) == 0)
        REQUIRE((page += 2) < MAX_MAPPINGS);
    REQUIRE(errno == ENOMEM && munmap(region, (size_t)SEPARATE_MAPPINGS * PAGE_BYTES) == 0);
    for (void *mapping;
         (mapping = mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) != MAP_FAILED;)
        record_allocation((long)mapping);
    REQUIRE(errno == ENOMEM);
}

static void release_mapping(long address) {
    REQUIRE(munmap((void *)address, PAGE_BYTES) == 0);
}

static void exhaust_descriptors(void) {
    for (int fd; (fd = dup(2)) >= 0;)
        record_allocation(fd);
    REQUIRE(errno == EMFILE);
}

static void release_descriptor(long fd) {
    REQUIRE(close(fd) == 0);
}

static void exhaust_tasks(void) {
    for (pid_t child; (child = fork()) >= 0; record_allocation(child))
        if (!child) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            sleep_ms(60000);
            _exit(1);
        }
    REQUIRE(errno == EAGAIN);
}

static void release_task(long child) {
    REQUIRE(kill(child, SIGKILL) == 0);
    wait_for_child(child, SIGKILL);
}

static const struct resource {
    const char *name;
    void (*exhaust)(void);
    void (*release_one)(long);
} resources[] = {
    {"mappings", exhaust_mappings, release_mapping},
    {"descriptors", exhaust_descriptors, release_descriptor},
    {"tasks", exhaust_tasks, release_task},
};

static pthread_t threads[BATCH_SIZE + ATTEMPT_COUNT];
static int thread_count, fds[2];
static sem_t start_semaphore, about_to_read;
static int *shared_word;
static __thread volatile int was_signalled;

static void on_signal(int sig, siginfo_t *info, void *context) {
    was_signalled = 1;
}

// Sleeps, waits on a shared futex (which needs a kernel thread), takes a signal, spins, and reads a pipe.
static void *run_worker(void *arg) {
    REQUIRE(sem_wait(&start_semaphore) == 0);
    sleep_ms(1);
    EXPECT_ERRNO(syscall(SYS_futex, shared_word, FUTEX_WAIT, 0, &(struct timespec){.tv_nsec = 500000}),
                 ETIMEDOUT);
    REQUIRE(raise(SIGUSR1) == 0 && was_signalled);
    spin_ms(arg == threads ? 25 : 0);
    REQUIRE(sem_post(&about_to_read) == 0 && read_byte(fds[0]) == 'x');
    return arg;
}

static int create_workers(int attempt_count) {
    int initial_count = thread_count;
    for (int i = 0; i < attempt_count; i++) {
        int error = pthread_create(&threads[thread_count], NULL, run_worker, &threads[thread_count]);
        CHECK(!error || error == EAGAIN, "pthread_create returned %d", error);
        thread_count += !error;
    }
    return thread_count - initial_count;
}

static void complete_workers(void) {
    for (int i = 0; i < thread_count; i++)
        REQUIRE(sem_post(&start_semaphore) == 0);
    for (int i = 0; i < thread_count; i++)
        REQUIRE(sem_wait(&about_to_read) == 0);
    for (int i = 0; i < thread_count; i++)
        write_byte(fds[1], 'x');
    for (int i = 0; i < thread_count; i++)
        REQUIRE(join_thread(threads[i]) == &threads[i]);
    thread_count = 0;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 4);
    const struct resource *resource = resources;
    while (strcmp(resource->name, argv[1]) != 0)
        REQUIRE(++resource < resources + ARRAY_SIZE(resources));
    REQUIRE(pipe(fds) == 0 && sem_init(&start_semaphore, 0, 0) == 0 && sem_init(&about_to_read, 0, 0) == 0);
    shared_word = map_shared_memory(sizeof *shared_word);
    install_handler(SIGUSR1, on_signal, 0);
    free(strdup(argv[0])); // the heap is a mapping too

    if (!strcmp(argv[2], "after"))
        REQUIRE(create_workers(BATCH_SIZE) == BATCH_SIZE);
    resource->exhaust();
    for (int free_count = atoi(argv[3]); free_count && allocation_count; free_count--)
        resource->release_one(allocations[--allocation_count]);
    int started_count = create_workers(ATTEMPT_COUNT);
    complete_workers();

    while (allocation_count)
        resource->release_one(allocations[--allocation_count]);
    REQUIRE(!region || munmap(region + SEPARATE_MAPPINGS * PAGE_BYTES,
                              (size_t)(MAX_MAPPINGS - SEPARATE_MAPPINGS) * PAGE_BYTES) == 0);
    REQUIRE(create_workers(BATCH_SIZE) == BATCH_SIZE);
    complete_workers();
    dprintf(1, "%d\n", started_count);
}

// Usage: count-global-locks PATH. Pairs of threads repeat one of the scheduler's steady paths. Prints the
// number of operations, the elapsed milliseconds, and how often a lock that all Ps share was acquired
// meanwhile. Requires the checked build of the library.
#include "../../runtime/base/lock_order.h"
#include "../support/check.h"
#include <dlfcn.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

enum { THREAD_COUNT = 8, WARMUP_COUNT = 500, OPERATION_COUNT = 3000 };

static struct channel {
    sem_t semaphore;
    int event_fd, epoll_fd;
    atomic_int *shared_word;
} channels[THREAD_COUNT];

static void post_semaphore(struct channel *channel) {
    REQUIRE(sem_post(&channel->semaphore) == 0);
}

static void wait_for_semaphore(struct channel *channel) {
    REQUIRE(sem_wait(&channel->semaphore) == 0);
}

static void do_nothing(struct channel *channel) {
    (void)channel;
}

static void sleep_briefly(struct channel *channel) {
    (void)channel;
    usleep(10);
}

static void write_event(struct channel *channel) {
    REQUIRE(eventfd_write(channel->event_fd, 1) == 0);
}

static void read_event(struct channel *channel) {
    eventfd_t value;
    REQUIRE(eventfd_read(channel->event_fd, &value) == 0);
}

static void wait_in_poll(struct channel *channel) {
    struct pollfd entries[] = {{channel->event_fd, POLLIN, 0}, {channel->epoll_fd, POLLIN, 0}};
    REQUIRE(poll(entries, ARRAY_SIZE(entries), -1) > 0);
    read_event(channel);
}

static void wait_in_epoll(struct channel *channel) {
    struct epoll_event event;
    REQUIRE(epoll_wait(channel->epoll_fd, &event, 1, -1) == 1);
    read_event(channel);
}

static void wake_shared_futex(struct channel *channel) {
    *channel->shared_word = 1;
    REQUIRE(syscall(SYS_futex, channel->shared_word, FUTEX_WAKE, 1) >= 0);
}

static void wait_for_shared_futex(struct channel *channel) {
    while (!atomic_exchange(channel->shared_word, 0))
        syscall(SYS_futex, channel->shared_word, FUTEX_WAIT, 0, NULL);
}

static const struct path {
    const char *name;
    void (*notify)(struct channel *channel);
    void (*wait)(struct channel *channel);
} paths[] = {
    {"switch", post_semaphore, wait_for_semaphore},
    {"sleep", do_nothing, sleep_briefly},
    {"read", write_event, read_event},
    {"poll", write_event, wait_in_poll},
    {"epoll", write_event, wait_in_epoll},
    {"handoff", wake_shared_futex, wait_for_shared_futex},
};
static const struct path *path;
static long round_count;

static void exchange_notifications(long index) {
    for (long round = 0; round < round_count; round++) {
        if (index % 2)
            path->notify(&channels[index ^ 1]);
        path->wait(&channels[index]);
        if (index % 2 == 0)
            path->notify(&channels[index ^ 1]);
    }
}

// The other ranks are those of one thread, descriptor, bucket, P, M or CPU.
static bool is_global(enum lock_rank rank) {
    return rank != RANK_THREAD && rank != RANK_POLL_SOURCE && rank != RANK_WAITQ_BUCKET &&
           rank != RANK_M_AFFINITY && rank != RANK_TIMER_HEAP && rank != RANK_INBOX &&
           rank != RANK_POOL_SHARD;
}

static uint64_t count_global_acquisitions(void) {
    const _Atomic uint64_t *counts = dlsym(RTLD_DEFAULT, "goro_lock_acquisition_counts");
    CHECK(counts, "the preloaded library is not the checked build");
    uint64_t total = 0;
    for (enum lock_rank rank = 0; rank < RANK_COUNT; rank++)
        total += is_global(rank) ? counts[rank] : 0;
    return total;
}

int main(int argc, char **argv) {
    for (int i = 0; i < ARRAY_SIZE(paths) && argc == 2; i++)
        if (!strcmp(argv[1], paths[i].name))
            path = &paths[i];
    CHECK(path, "expected the name of a path as the only argument");
    atomic_int *words = map_shared_memory(THREAD_COUNT * sizeof *words);
    for (int i = 0; i < THREAD_COUNT; i++) {
        struct channel *channel = &channels[i];
        *channel = (struct channel){
            .event_fd = eventfd(0, 0), .epoll_fd = epoll_create1(0), .shared_word = &words[i]};
        REQUIRE(sem_init(&channel->semaphore, 0, 0) == 0);
        REQUIRE(epoll_ctl(channel->epoll_fd, EPOLL_CTL_ADD, channel->event_fd,
                          &(struct epoll_event){.events = EPOLLIN}) == 0);
    }
    round_count = WARMUP_COUNT;
    run_threads(THREAD_COUNT, exchange_notifications);
    round_count = OPERATION_COUNT;
    long start_ms = get_time_ms();
    uint64_t initial_count = count_global_acquisitions();
    run_threads(THREAD_COUNT, exchange_notifications);
    uint64_t count = count_global_acquisitions() - initial_count;
    printf("%d %ld %lu\n", THREAD_COUNT * OPERATION_COUNT, get_time_ms() - start_ms, count);
}

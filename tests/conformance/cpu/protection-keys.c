// Protection key rights are per thread, are inherited by new threads, are restored after a signal handler,
// and apply to the buffers of the thread's syscalls.
#include "calls.h"

static const int rights[] = {0, PKEY_DISABLE_WRITE, PKEY_DISABLE_ACCESS};
static int key;
static char *page;

static void write_byte_after_delay(long fd) {
    sleep_ms(2);
    write_byte((int)fd, 0);
}

static void expect_key_rights(long id) {
    CHECK(pkey_get(key) == rights[id % 3], "thread %ld has rights %d", id, pkey_get(key));
}

static void run_worker(long id) {
    int fds[2];
    REQUIRE(pipe(fds) == 0 && pkey_set(key, rights[id % 3]) == 0);
    sleep_ms(1);
    expect_key_rights(id);
    spin_ms(20);
    expect_key_rights(id);
    raise(SIGUSR1);
    expect_key_rights(id);
    join_thread(start_thread(expect_key_rights, id));
    pthread_t writer = start_thread(write_byte_after_delay, fds[1]);
    if (rights[id % 3])
        EXPECT_ERRNO(read(fds[0], page, 1), EFAULT);
    else
        REQUIRE(read(fds[0], page, 1) == 1);
    join_thread(writer);
    expect_key_rights(id);
}

int main(void) {
    start_idle_thread();
    if ((key = pkey_alloc(0, 0)) < 0)
        return SKIP;
    page = map_shared_memory(4096);
    REQUIRE(pkey_mprotect(page, 4096, PROT_READ | PROT_WRITE, key) == 0);
    install_handler(SIGUSR1, noop_handler, 0);
    run_threads(get_thread_count(), run_worker);
    expect_key_rights(0);
}

// POSIX AIO works when its helper is the process's first thread: a blocked read does not delay other
// requests, aio_suspend blocks, and completion is notified by SIGEV_SIGNAL or SIGEV_THREAD.
#include "calls.h"
#include <aio.h>

static sem_t notified;

static void notify_completion(union sigval value) {
    // libc starts this thread with no signal blocked.
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    sleep_ms(1);
    sem_post(value.sival_ptr);
}

int main(void) {
    int blocked_pipe[2], ready_pipe[2];
    char bytes[2] = {0};
    siginfo_t info;
    sigset_t set = make_signal_set(SIGRTMIN);
    REQUIRE(pipe(blocked_pipe) == 0 && pipe(ready_pipe) == 0 && sem_init(&notified, 0, 0) == 0);
    change_signal_mask(SIG_BLOCK, SIGRTMIN);
    struct aiocb first = {.aio_fildes = blocked_pipe[0], .aio_buf = bytes, .aio_nbytes = 1};
    struct aiocb second = {.aio_fildes = ready_pipe[0], .aio_buf = bytes + 1, .aio_nbytes = 1};
    first.aio_sigevent =
        (struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value = {7}};
    second.aio_sigevent = (struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = &notified};
    second.aio_sigevent.sigev_notify_function = notify_completion;
    REQUIRE(aio_read(&first) == 0 && aio_read(&second) == 0);

    const struct aiocb *list[] = {&first};
    EXPECT_ERRNO(aio_suspend(list, 1, &(struct timespec){0, 5000000}), EAGAIN);
    write_byte(ready_pipe[1], 'q');
    REQUIRE(sem_wait(&notified) == 0 && aio_return(&second) == 1 && aio_error(&first) == EINPROGRESS);
    write_byte(blocked_pipe[1], 's');
    REQUIRE(aio_suspend(list, 1, NULL) == 0 && sigwaitinfo(&set, &info) == SIGRTMIN);
    REQUIRE(info.si_code == SI_ASYNCIO && info.si_int == 7 && !memcmp(bytes, "sq", 2));
}

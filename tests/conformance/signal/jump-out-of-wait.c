// A handler can siglongjmp out of a blocked call, or block on the same descriptor itself. The abandoned wait
// consumes no data or wake-up of a later wait, and its timeout never fires.
#include "calls.h"
#include <setjmp.h>

enum { READ, POLL, FUTEX, SLEEP, VARIANT_COUNT };
static int fds[2], word;
static sigjmp_buf jump_buffer;
static atomic_int is_ready, has_jumped, finished;

static void jump_from_handler(int sig, siginfo_t *info, void *context) {
    siglongjmp(jump_buffer, 1);
}

static void read_in_handler(int sig, siginfo_t *info, void *context) {
    is_ready = 1;
    REQUIRE(read_byte(fds[0]) == 'a');
}

static long call_blocking(long variant) {
    switch (variant) {
    case READ:
        return try_read_byte(fds[0]);
    case POLL:
        return poll(&(struct pollfd){fds[0], POLLIN, 0}, 1, 20);
    case FUTEX:
        return call_futex(&word, FUTEX_WAIT_PRIVATE, 0);
    default:
        return usleep(20000);
    }
}

static long wait_until_jump(long variant) {
    if (!sigsetjmp(jump_buffer, 1))
        for (is_ready = 1;;)
            call_blocking(variant);
    has_jumped = 1;
    REQUIRE(call_futex(&finished, FUTEX_WAIT_PRIVATE, 0) == 0 || errno == EAGAIN);
    CHECK(finished, "abandoned wait %ld woke its thread later", variant);
    return 0;
}

int main(void) {
    REQUIRE(pipe(fds) == 0);
    install_handler(SIGUSR1, jump_from_handler, 0);
    install_handler(SIGUSR2, read_in_handler, SA_RESTART);
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
        is_ready = has_jumped = finished = 0;
        struct call *call = START_BLOCKED_CALL(wait_until_jump, variant);
        WAIT_UNTIL(is_ready, "the thread did not reach its wait");
        pthread_kill(call->thread, SIGUSR1);
        WAIT_UNTIL(has_jumped, "no jump out of wait %d", variant);
        REQUIRE(call_futex(&word, FUTEX_WAKE_PRIVATE, 1) == 0);
        struct call *reader = START_BLOCKED_CALL(try_read_byte, fds[0]);
        write_byte(fds[1], 0);
        REQUIRE(FINISH_CALL(reader) == 1);
        sleep_ms(25);
        finished = 1;
        call_futex(&finished, FUTEX_WAKE_PRIVATE, 1);
        FINISH_CALL(call);
    }
    is_ready = 0;
    struct call *call = START_BLOCKED_CALL(try_read_byte, fds[0]);
    pthread_kill(call->thread, SIGUSR2);
    WAIT_UNTIL(is_ready, "the handler never ran");
    write_byte(fds[1], 'a');
    write_byte(fds[1], 'b');
    REQUIRE(FINISH_CALL(call) == 1 && get_unread_bytes(fds[0]) == 0);
}

// mq_notify runs its function on a thread that libc creates, the first in the process. mq_send and mq_receive
// block and time out.
#include "calls.h"
#include <mqueue.h>

static mqd_t queue;
static atomic_int notification_count;

static void count_notification(union sigval value) {
    REQUIRE(value.sival_int == 7 && gettid() != getpid());
    notification_count++;
}

static long send_message(long byte) {
    return mq_send(queue, &(char){(char)byte}, 1, 0);
}

static long receive_message(long id) {
    char byte;
    return mq_receive(queue, &byte, 1, NULL) == 1 ? byte : -1;
}

int main(void) {
    char name[32];
    snprintf(name, sizeof name, "/queue-%d", getpid());
    queue =
        mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 1});
    if (queue < 0)
        return SKIP;
    mq_unlink(name);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value = {7}};
    event.sigev_notify_function = count_notification;
    for (int i = 1; i <= 3; i++) {
        REQUIRE(mq_notify(queue, &event) == 0 && send_message(i) == 0);
        WAIT_UNTIL(notification_count == i, "notification %d did not arrive", i);
        REQUIRE(receive_message(0) == i);
    }
    struct call *call = START_BLOCKED_CALL(receive_message, 0);
    REQUIRE(send_message('a') == 0 && FINISH_CALL(call) == 'a' && send_message('b') == 0);
    struct timespec deadline = make_deadline(CLOCK_REALTIME, 5);
    EXPECT_ERRNO(mq_timedsend(queue, "x", 1, 0, &deadline), ETIMEDOUT);
    call = START_BLOCKED_CALL(send_message, 'c');
    REQUIRE(receive_message(0) == 'b' && FINISH_CALL(call) == 0 && receive_message(0) == 'c');
}

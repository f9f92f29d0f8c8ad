// select checks for EBADF only on entry. If another thread closes one descriptor of a blocked select
// and a second descriptor then becomes readable, select succeeds and reports the second.
#include "check.h"
#include <sys/select.h>

static int closed_pipe[2], ready_pipe[2];
static atomic_int is_selecting;

static void run_select(long nfds) {
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(closed_pipe[0], &readable);
    FD_SET(ready_pipe[0], &readable);
    struct timeval timeout = {1, 0};
    is_selecting = 1;
    int result = select(nfds, &readable, NULL, NULL, &timeout);
    CHECK(result > 0 && FD_ISSET(ready_pipe[0], &readable),
          "select returned %d (errno %d) after fd %d was closed, expected fd %d readable", result, errno,
          closed_pipe[0], ready_pipe[0]);
}

int main(void) {
    REQUIRE(pipe(closed_pipe) == 0 && pipe(ready_pipe) == 0);
    pthread_t thread = start_thread(run_select, ready_pipe[0] + 1);
    WAIT_UNTIL(is_selecting, "the selecting thread did not start");
    sleep_ms(200);
    REQUIRE(close(closed_pipe[0]) == 0);
    sleep_ms(20);
    write_byte(ready_pipe[1], 'x');
    join_thread(thread);
}

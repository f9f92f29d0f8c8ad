// For each number on stdin, prints "NUMBER: P_COUNT". A second thread keeps the scheduler active.
#include "../support/check.h"

#include "../../preload/include/goro.h"

static void sleep_in_loop(long id) {
    for (;;)
        sleep_ms(1);
}

int main(void) {
    start_thread(sleep_in_loop, 0);
    for (char line[32]; fgets(line, sizeof line, stdin);)
        dprintf(1, "%ld: %d\n", atol(line), goro_get_procs());
}

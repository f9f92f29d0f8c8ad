// A TCP read stops at the urgent mark, and the next read returns the remaining bytes without blocking.
#include "calls.h"

int main(void) {
    for (int round = 0; round < 10; round++) {
        int pair[2];
        char bytes[16];
        open_tcp_pair(pair);
        struct call *call = START_BLOCKED_CALL(try_read_byte, pair[0]);
        write_byte(pair[1], 0);
        REQUIRE(FINISH_CALL(call) == 1);
        REQUIRE(write(pair[1], "abc", 3) == 3 && send(pair[1], "!", 1, MSG_OOB) == 1);
        REQUIRE(write(pair[1], "def", 3) == 3);
        WAIT_UNTIL(recv(pair[0], bytes, 1, MSG_OOB) == 1, "the urgent byte did not arrive");
        sleep_ms(1);
        alarm(TIMEOUT_MS / 1000);
        REQUIRE(read(pair[0], bytes, sizeof bytes) == 3 && !memcmp(bytes, "abc", 3));
        REQUIRE(read(pair[0], bytes, sizeof bytes) == 3 && !memcmp(bytes, "def", 3));
        close_pair(pair);
    }
}

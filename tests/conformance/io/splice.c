// sendfile, splice, tee and vmsplice block until data and buffer space are available, and sendfile to a
// socket transfers the full count.
#include "calls.h"
#include <sys/sendfile.h>
#include <sys/uio.h>

enum { BUFFER_BYTES = 1 << 20 };
static int file, source[2], sink[2];
static off_t offset;

static long send_file(long fd) {
    return sendfile((int)fd, file, &offset, BUFFER_BYTES);
}

static long call_splice(long flags) {
    return splice(source[0], NULL, sink[1], NULL, 100, flags);
}

static long call_tee(long flags) {
    return tee(source[0], sink[1], 100, flags);
}

static long call_vmsplice(long flags) {
    return vmsplice(sink[1], &(struct iovec){"x", 1}, 1, flags);
}

static void check_full_sink(long (*transfer)(long)) {
    REQUIRE(pipe(sink) == 0);
    long filled_bytes = fill_until_blocking(sink[1]);
    EXPECT_ERRNO(transfer(SPLICE_F_NONBLOCK), EAGAIN);
    struct call *call = START_BLOCKED_CALL(transfer, 0), *reader = start_call(read_to_eof, sink[0]);
    REQUIRE(FINISH_CALL(call) == 1 && close(sink[1]) == 0 && FINISH_CALL(reader) == filled_bytes + 1);
}

static void check_empty_source(long (*transfer)(long)) {
    REQUIRE(pipe(sink) == 0);
    struct call *call = START_BLOCKED_CALL(transfer, 0);
    write_byte(source[1], 's');
    REQUIRE(FINISH_CALL(call) == 1 && read_byte(sink[0]) == 's');
}

int main(void) {
    file = memfd_create("data", 0);
    REQUIRE(ftruncate(file, BUFFER_BYTES) == 0);
    open_unix_pair(sink);
    set_socket_option(sink[1], SO_SNDBUF, 64 << 10);
    struct call *call = START_BLOCKED_CALL(send_file, sink[1]), *reader = start_call(read_to_eof, sink[0]);
    REQUIRE(FINISH_CALL(call) == BUFFER_BYTES && offset == BUFFER_BYTES && lseek(file, 0, SEEK_CUR) == 0);
    REQUIRE(close(sink[1]) == 0 && FINISH_CALL(reader) == BUFFER_BYTES);

    REQUIRE(pipe(source) == 0);
    check_empty_source(call_tee);
    check_full_sink(call_tee);
    check_full_sink(call_splice);
    check_full_sink(call_vmsplice);
    check_empty_source(call_splice);
    open_tcp_pair(source);
    check_empty_source(call_splice);
}

// Pairs of threads exchange messages of `bytes` over UNIX stream sockets. Reports the time per round trip,
// over all pairs.
#include "bench.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int (*socket_fds)[2]; // indexed by pair: the client's descriptor, then the server's
static size_t message_size;

static void *run_server(void *index) {
    int fd = socket_fds[(long)index][1];
    char *message = allocate_array(1, message_size);
    long reply_count = 0;
    for (; receive_message(fd, message, message_size); reply_count++)
        send_message(fd, message, message_size);
    free(message);
    return (void *)reply_count;
}

static void *run_client(void *index) {
    int fd = socket_fds[(long)index][0];
    char *request = allocate_array(1, message_size), *reply = allocate_array(1, message_size);
    long request_count = 0;
    for (; !is_stop_requested(); request_count++) {
        request[0] = request[message_size - 1] = (char)request_count;
        send_message(fd, request, message_size);
        CHECK(receive_message(fd, reply, message_size) && memcmp(request, reply, message_size) == 0);
    }
    close(fd);
    free(request);
    free(reply);
    return (void *)request_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long pair_count = get_integer_option("threads", 4, 2) / 2;
    message_size = (size_t)get_integer_option("bytes", 64, 1);
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    socket_fds = allocate_array(pair_count, sizeof *socket_fds);
    for (long i = 0; i < pair_count; i++)
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, socket_fds[i]) == 0);
    pthread_t *servers = start_threads(pair_count, run_server);
    struct measurement measurement = run_workers(pair_count, duration_ms, run_client);
    CHECK(join_threads(servers, pair_count) == measurement.operation_count);
    report_measurement("round_trip", measurement);
}

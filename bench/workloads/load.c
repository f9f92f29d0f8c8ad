// The load generator, which a server starts as its child process. It keeps one request outstanding on each
// loopback connection, verifies every reply, and reads the server's CPU clock.
#include "bench.h"

#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_EVENTS 256
#define REPLY_TIMEOUT_MS 10000

struct connection {
    int fd;
    long send_time_ns;
    long request[8];
};

static struct connection *connections;
static long connection_count, sent_count;
static int epoll_fd;
static bool is_measuring;

static void open_connection(long port, struct connection *connection) {
    int fd = connect_to_loopback(port);
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = connection};
    CHECK(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0);
    connection->fd = fd;
}

static void send_request(struct connection *connection) {
    connection->request[0] = ++sent_count;
    connection->send_time_ns = get_time_ns();
    send_message(connection->fd, connection->request, sizeof connection->request);
}

static void check_reply(struct connection *connection) {
    char reply[sizeof connection->request];
    CHECK(recv(connection->fd, reply, sizeof reply, MSG_WAITALL) == sizeof reply);
    CHECK(memcmp(reply, connection->request, sizeof reply) == 0);
    if (is_measuring)
        record_sample(get_time_ns() - connection->send_time_ns);
}

// Returns the number of replies. Waits for every outstanding reply, so a starved connection is detected.
static long generate_load(long duration_ns) {
    long deadline_ns = get_time_ns() + duration_ns, initial_count = sent_count;
    for (long i = 0; i < connection_count; i++)
        send_request(&connections[i]);
    for (long pending_count = connection_count; pending_count > 0;) {
        struct epoll_event events[MAX_EVENTS];
        int event_count = epoll_wait(epoll_fd, events, MAX_EVENTS, REPLY_TIMEOUT_MS);
        CHECK(event_count > 0);
        bool should_send = get_time_ns() < deadline_ns;
        for (int i = 0; i < event_count; i++) {
            check_reply(events[i].data.ptr);
            if (should_send)
                send_request(events[i].data.ptr);
            else
                pending_count--;
        }
    }
    return sent_count - initial_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long port = get_integer_option("port", 0, 1), duration_ms = get_integer_option("ms", 1000, 1),
         cpu = get_integer_option("cpu", -1, -1);
    connection_count = get_integer_option("connections", 1000, 1);
    end_options();
    if (port == 0 || port > UINT16_MAX) {
        fputs("load: expected port=1..65535, the port of the parent process; run `server` instead\n", stderr);
        return 2;
    }

    clockid_t server_clock;
    CHECK(clock_getcpuclockid(getppid(), &server_clock) == 0);
    CHECK(connection_count <= raise_descriptor_limit());
    if (cpu >= 0)
        pin_to_cpu(cpu);
    epoll_fd = epoll_create1(0);
    CHECK(epoll_fd >= 0);
    connections = allocate_array(connection_count, sizeof *connections);
    for (long i = 0; i < connection_count; i++)
        open_connection(port, &connections[i]);

    generate_load(duration_ms * MS / 10);
    is_measuring = true;
    long start_ns = get_time_ns(), start_cpu_ns = read_clock_ns(server_clock);
    double request_count = (double)generate_load(duration_ms * MS);
    double cpu_ns = (double)(read_clock_ns(server_clock) - start_cpu_ns);
    report_metric("throughput", request_count * SECOND / (double)(get_time_ns() - start_ns), "requests/s");
    report_metric("efficiency", request_count * SECOND / cpu_ns, "requests/CPU-s");
    report_metric("cpu_per_operation", cpu_ns / request_count, "ns");
    report_recorded_samples("latency");
}

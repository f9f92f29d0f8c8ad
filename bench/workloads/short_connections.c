// Client threads connect over loopback TCP, send one request and disconnect. The server, in the same process,
// creates a thread per connection, which computes for work_ns. Reports the time per connection over all
// clients, and the latency from connect to the reply.
#include "bench.h"

#include <unistd.h>

static long port, work_ns;
static atomic_long served_count;

static void *serve_connection(void *argument) {
    int fd = (int)(long)argument;
    for (long request; receive_message(fd, &request, sizeof request);) {
        run_fixed_work(work_ns);
        served_count++;
        send_message(fd, &request, sizeof request);
    }
    close(fd);
    return NULL;
}

static void *accept_forever(void *listener) {
    for (;;)
        CHECK(pthread_detach(start_thread(serve_connection, accept_connection((int)(long)listener))) == 0);
    return NULL;
}

static void *run_client(void *unused) {
    (void)unused;
    long request_count = 0;
    for (; !is_stop_requested(); request_count++) {
        long start_ns = get_time_ns(), reply;
        int fd = connect_to_loopback(port);
        send_message(fd, &start_ns, sizeof start_ns);
        CHECK(receive_message(fd, &reply, sizeof reply) && reply == start_ns);
        record_sample(get_time_ns() - start_ns);
        close(fd);
    }
    return (void *)request_count;
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long client_count = get_integer_option("threads", 4, 1);
    work_ns = get_integer_option("work_ns", 1000, 0);
    long duration_ms = get_integer_option("ms", 1000, 1);
    end_options();

    start_thread(accept_forever, listen_on_loopback(&port));
    struct measurement measurement = run_workers(client_count, duration_ms, run_client);
    CHECK(served_count == measurement.operation_count);
    report_measurement("connection", measurement);
    report_recorded_samples("latency");
}

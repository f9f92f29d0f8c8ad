// Reports the TCP round-trip time from a child process to an echoing thread, while all CPUs compute.
#include "bench.h"

#include <unistd.h>

static void run_client(int fd, long duration_ms) {
    unsigned char request = 0, reply;
    sleep_for(50 * MS);
    REPEAT_FOR_MS(duration_ms) {
        sleep_for(2 * MS);
        request++;
        long start_ns = get_time_ns();
        send_message(fd, &request, 1);
        CHECK(receive_message(fd, &reply, 1) && reply == request);
        record_sample(get_time_ns() - start_ns);
    }
    report_recorded_samples("latency");
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    long load_factor = get_load_factor_option(), duration_ms = get_integer_option("ms", 500, 1);
    end_options();

    long port;
    int listener = listen_on_loopback(&port);
    int client_fd = connect_to_loopback(port), server_fd = accept_connection(listener);
    pid_t client = fork();
    CHECK(client >= 0);
    if (client == 0) {
        close(server_fd);
        run_client(client_fd, duration_ms);
        return 0;
    }
    close(client_fd);
    start_compute_threads(2 * load_factor);
    for (char byte; receive_message(server_fd, &byte, 1);)
        send_message(server_fd, &byte, 1);
    wait_for_child(client);
}

// An echo server on loopback, with a thread per connection or one epoll loop. It spawns `load` from its own
// directory, which prints the metrics, and exits when all connections are closed.
#include "bench.h"

#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define MAX_EVENTS 256
#define ACCEPT_TIMEOUT_MS 10000

static pid_t spawn_load_generator(long port, long connection_count, long duration_ms, long cpu) {
    char own_path[PATH_MAX], path[PATH_MAX], options[4][32];
    CHECK(realpath("/proc/self/exe", own_path));
    snprintf(path, sizeof path, "%s/load", dirname(own_path));
    snprintf(options[0], sizeof options[0], "port=%ld", port);
    snprintf(options[1], sizeof options[1], "connections=%ld", connection_count);
    snprintf(options[2], sizeof options[2], "ms=%ld", duration_ms);
    snprintf(options[3], sizeof options[3], "cpu=%ld", cpu);
    char *arguments[] = {path, options[0], options[1], options[2], options[3], NULL};
    // The environment is empty, so that the load generator does not inherit LD_PRELOAD.
    pid_t load_pid;
    CHECK(posix_spawn(&load_pid, path, NULL, NULL, arguments, (char *[]){NULL}) == 0);
    return load_pid;
}

static int accept_with_timeout(int listener) {
    CHECK(poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, ACCEPT_TIMEOUT_MS) == 1);
    return accept_connection(listener);
}

// Closes `fd` and returns false if the client has disconnected.
static bool echo_request(int fd) {
    char request[512];
    ssize_t size = read(fd, request, sizeof request);
    if (size <= 0) {
        CHECK(size == 0 || errno == ECONNRESET);
        close(fd);
        return false;
    }
    CHECK(write(fd, request, (size_t)size) == size);
    return true;
}

static void *serve_connection(void *fd) {
    while (echo_request((int)(long)fd))
        continue;
    return NULL;
}

static void serve_with_threads(int listener, long connection_count) {
    pthread_t *threads = allocate_array(connection_count, sizeof *threads);
    for (long i = 0; i < connection_count; i++)
        threads[i] = start_thread(serve_connection, accept_with_timeout(listener));
    join_threads(threads, connection_count);
}

static void serve_with_epoll(int listener, long connection_count) {
    int epoll_fd = epoll_create1(0);
    CHECK(epoll_fd >= 0);
    for (long i = 0; i < connection_count; i++) {
        struct epoll_event event = {.events = EPOLLIN, .data.fd = accept_with_timeout(listener)};
        CHECK(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, event.data.fd, &event) == 0);
    }
    while (connection_count > 0) {
        struct epoll_event events[MAX_EVENTS];
        int event_count = epoll_wait(epoll_fd, events, MAX_EVENTS, -1);
        CHECK(event_count > 0);
        for (int i = 0; i < event_count; i++)
            connection_count -= !echo_request(events[i].data.fd);
    }
}

int main(int argc, char **argv) {
    begin_options(argc, argv);
    bool use_epoll = get_choice_option("model", (const char *[]){"threads", "epoll", NULL});
    long connection_count = get_integer_option("connections", 1000, 1),
         duration_ms = get_integer_option("ms", 1000, 1);
    long load_cpu = get_integer_option("load_cpu", -1, -1);
    end_options();
    if (connection_count > raise_descriptor_limit())
        skip_workload("RLIMIT_NOFILE is too low for the connection count");

    long port;
    int listener = listen_on_loopback(&port);
    pid_t load_pid = spawn_load_generator(port, connection_count, duration_ms, load_cpu);
    if (use_epoll)
        serve_with_epoll(listener, connection_count);
    else
        serve_with_threads(listener, connection_count);
    wait_for_child(load_pid);
}

// A blocking connect returns its final result: success, ECONNREFUSED, or EISCONN when repeated. On a Unix
// socket with a full backlog it blocks until a connection is accepted.
#include "check.h"
#include <sys/un.h>

static struct sockaddr_in listening_address, refusing_address;
static struct sockaddr_un unix_address = {AF_UNIX};
static socklen_t unix_address_size = sizeof unix_address;
static atomic_int connected_count;

static void run_tcp_client(long id) {
    int fd = connect_tcp_socket(&listening_address);
    struct sockaddr_in peer;
    REQUIRE(getpeername(fd, (void *)&peer, &(socklen_t){sizeof peer}) == 0);
    EXPECT_ERRNO(connect(fd, (void *)&listening_address, sizeof listening_address), EISCONN);
    REQUIRE(read_byte(fd) == 'x');

    fd = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT_ERRNO(connect(fd, (void *)&refusing_address, sizeof refusing_address), ECONNREFUSED);
    close(fd);
    fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    EXPECT_ERRNO(connect(fd, (void *)&refusing_address, sizeof refusing_address), EINPROGRESS);
    int error = 0;
    REQUIRE(poll(&(struct pollfd){fd, POLLOUT}, 1, TIMEOUT_MS) == 1);
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    CHECK(error == ECONNREFUSED, "SO_ERROR is %d after a refused connect", error);
}

static void run_unix_client(long id) {
    REQUIRE(connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&unix_address, unix_address_size) == 0);
    connected_count++;
}

int main(void) {
    pthread_t threads[MAX_THREADS];
    int listener = open_tcp_listener(&listening_address);
    bind_tcp_socket(&refusing_address);
    start_threads(threads, get_thread_count(), run_tcp_client);
    for (int i = 0; i < get_thread_count(); i++)
        write_byte(accept(listener, NULL, NULL), 'x');
    join_threads(threads, get_thread_count());

    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(bind(listener, (void *)&unix_address, sizeof unix_address.sun_family) ==
            0); // autobinds to an unused abstract name
    REQUIRE(getsockname(listener, (void *)&unix_address, &unix_address_size) == 0 &&
            listen(listener, 1) == 0);
    start_threads(threads, get_thread_count(), run_unix_client);
    sleep_ms(30);
    CHECK(connected_count <= 2, "%d connects completed with a backlog of 1", connected_count);
    for (int i = 0; i < get_thread_count(); i++)
        REQUIRE(close(accept(listener, NULL, NULL)) == 0);
    join_threads(threads, get_thread_count());
}

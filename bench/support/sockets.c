#include "bench.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

static struct sockaddr_in make_loopback_address(long port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static void set_no_delay(int fd) {
    CHECK(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
}

int listen_on_loopback(long *port) {
    struct sockaddr_in address = make_loopback_address(0);
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    CHECK(listener >= 0);
    CHECK(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, SOMAXCONN) == 0);
    CHECK(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    return listener;
}

int accept_connection(int listener) {
    int fd = accept(listener, NULL, NULL);
    CHECK(fd >= 0);
    set_no_delay(fd);
    return fd;
}

int connect_to_loopback(long port) {
    struct sockaddr_in address = make_loopback_address(port);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    set_no_delay(fd);
    CHECK(setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger)) == 0);
    return fd;
}

void send_message(int fd, const void *message, size_t size) {
    CHECK(write(fd, message, size) == (ssize_t)size);
}

bool receive_message(int fd, void *message, size_t size) {
    for (size_t offset = 0; offset < size;) {
        ssize_t result = read(fd, (char *)message + offset, size - offset);
        if (result <= 0) {
            CHECK(offset == 0 && (result == 0 || errno == ECONNRESET));
            return false;
        }
        offset += (size_t)result;
    }
    return true;
}

// Operations that create, duplicate, configure and close descriptors.
#include "operations.h"
#include "slots.h"
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/un.h>

// goro keeps its own descriptors just below this number.
enum { HIGH_FD_END = 1024 };

static void open_udp_pair(int fds[2]) {
    struct sockaddr_in addresses[2];
    for (int i = 0; i < 2; i++) {
        socklen_t size = sizeof *addresses;
        addresses[i] = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        fds[i] = socket(AF_INET, SOCK_DGRAM, 0);
        REQUIRE(bind(fds[i], (struct sockaddr *)&addresses[i], size) == 0);
        REQUIRE(getsockname(fds[i], (struct sockaddr *)&addresses[i], &size) == 0);
    }
    for (int i = 0; i < 2; i++)
        REQUIRE(connect(fds[i], (struct sockaddr *)&addresses[!i], sizeof *addresses) == 0);
}

static int open_unix_listener(void) {
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    const sa_family_t family = AF_UNIX; // an address with no path makes the kernel choose one
    REQUIRE(bind(fd, (const struct sockaddr *)&family, sizeof family) == 0 && listen(fd, 2) == 0);
    return fd;
}

static void open_files(enum kind kind, int fds[2]) {
    static const int unix_types[] = {[KIND_UNIX_STREAM] = SOCK_STREAM,
                                     [KIND_UNIX_DATAGRAM] = SOCK_DGRAM,
                                     [KIND_UNIX_SEQPACKET] = SOCK_SEQPACKET};
    sigset_t signals = get_signalfd_set();
    switch (kind) {
    case KIND_PIPE:
        REQUIRE(pipe2(fds, CHOOSE(0, 0, O_CLOEXEC, O_DIRECT, O_NONBLOCK)) == 0);
        break;
    case KIND_TCP:
        open_tcp_pair(fds);
        for (int i = 0; i < 2; i++)
            REQUIRE(setsockopt(fds[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
        break;
    case KIND_UDP:
        open_udp_pair(fds);
        break;
    case KIND_LISTENER:
        fds[0] = open_unix_listener();
        break;
    case KIND_EVENTFD:
        fds[0] = eventfd(0, CHOOSE(0, EFD_SEMAPHORE, EFD_NONBLOCK));
        break;
    case KIND_SIGNALFD:
        fds[0] = signalfd(-1, &signals, 0);
        break;
    case KIND_EPOLL:
        fds[0] = epoll_create1(0);
        break;
    case KIND_FILE:
        fds[0] = memfd_create("differential", 0);
        break;
    default:
        REQUIRE(socketpair(AF_UNIX, unix_types[kind] | CHOOSE(0, 0, 0, SOCK_NONBLOCK), 0, fds) == 0);
    }
    REQUIRE(fds[0] >= 0);
}

bool create_channel(void) {
    struct slot *first = choose_free_slot(NULL), *second = choose_free_slot(first);
    int channel = second ? allocate_channel() : -1;
    if (channel < 0)
        return false;
    enum kind kind = get_random(3) ? get_random(KIND_COUNT) : CHOOSE(KIND_PIPE, KIND_UNIX_STREAM, KIND_TCP);
    int fds[2] = {-1, -1};
    open_files(kind, fds);
    *first = (struct slot){true, fds[0], kind, channel};
    *second = (struct slot){fds[1] >= 0, fds[1], kind, channel};
    log_slot("create", first);
    return true;
}

bool close_slot(void) {
    struct slot *slot = choose_open_slot(ALL_KINDS);
    if (!slot || !prepare_close(slot))
        return false;
    bool uses_range = !get_random(4);
    log_slot(uses_range ? "close_range" : "close", slot);
    slot->is_open = false;
    log_result(uses_range ? close_range(slot->fd, slot->fd, 0) : close(slot->fd));
    return true;
}

static int duplicate_through_socket(int fd) {
    int pair[2];
    open_unix_pair(pair);
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control = {.header = {CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){self->buffer, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    REQUIRE(sendmsg(pair[0], &message, 0) == 1 && recvmsg(pair[1], &message, 0) == 1);
    memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    REQUIRE(close(pair[0]) == 0 && close(pair[1]) == 0);
    return fd;
}

static int duplicate_to_high_fd(int fd) {
    int target = HIGH_FD_END - 1 - get_random(4);
    bool is_free = log_result(fcntl(target, F_GETFD)) < 0;
    return is_free ? dup2(fd, target) : fcntl(fd, F_DUPFD, HIGH_FD_END / 2);
}

bool duplicate_slot(void) {
    struct slot *source = choose_open_slot(ALL_KINDS), *target = &slots[get_random(SLOT_COUNT)];
    if (!source || source == target || (target->is_open && !prepare_close(target)))
        return false;
    log_slot("duplicate", source);
    int fd;
    if (target->is_open) {
        log_slot("over", target);
        fd = dup3(source->fd, target->fd, CHOOSE(0, O_CLOEXEC));
    } else {
        int (*const methods[])(int) = {dup, duplicate_through_socket, duplicate_to_high_fd};
        fd = methods[get_random(ARRAY_SIZE(methods))](source->fd);
    }
    REQUIRE(fd >= 0);
    *target = (struct slot){true, fd, source->kind, source->channel};
    log_text(" to %d", (int)(target - slots));
    log_result(fcntl(fd, F_GETFD));
    return true;
}

// A blocked call tests the flag again after any wake-up, so its result would depend on spurious ones.
bool set_nonblocking(void) {
    struct slot *slot = choose_open_slot(ALL_KINDS);
    if (!slot || find_waiter(slot))
        return false;
    int value = !get_random(3);
    log_slot(value ? "set_nonblocking" : "set_blocking", slot);
    int flags = log_result(fcntl(slot->fd, F_GETFL)) & ~O_NONBLOCK;
    log_result(get_random(2) ? ioctl(slot->fd, FIONBIO, &value)
                             : fcntl(slot->fd, F_SETFL, flags | (value ? O_NONBLOCK : 0)));
    return true;
}

bool change_socket_option(void) {
    static const struct timeval timeouts[] = {{0, 0}, {0, 1000}, {1000, 0}, {-1, 0}};
    struct slot *slot = choose_open_slot(SOCKET_KINDS);
    if (!slot || find_waiter(slot))
        return false;
    int option = CHOOSE(SO_RCVTIMEO, SO_RCVTIMEO, SO_SNDTIMEO, SO_RCVLOWAT, SO_PASSCRED, SO_PEEK_OFF,
                        SO_OOBINLINE, SO_KEEPALIVE, SO_LINGER, SO_ERROR);
    int value = get_random(ARRAY_SIZE(timeouts));
    socklen_t size = sizeof value;
    log_slot("socket_option", slot);
    log_text(" %d %d", option, value);
    if (option == SO_RCVTIMEO || option == SO_SNDTIMEO)
        log_result(setsockopt(slot->fd, SOL_SOCKET, option, &timeouts[value], sizeof *timeouts));
    else if (option == SO_LINGER)
        log_result(setsockopt(slot->fd, SOL_SOCKET, option, &(struct linger){value}, sizeof(struct linger)));
    else if (option == SO_ERROR)
        log_result(getsockopt(slot->fd, SOL_SOCKET, option, &value, &size) ? -1 : value);
    else
        log_result(setsockopt(slot->fd, SOL_SOCKET, option, &(int){value * 40}, size));
    return true;
}

bool shut_down_socket(void) {
    struct slot *slot = choose_open_slot(SOCKET_KINDS);
    if (!slot)
        return false;
    int how = CHOOSE(SHUT_RD, SHUT_WR, SHUT_RDWR);
    log_slot("shutdown", slot);
    log_text(" %d", how);
    log_result(shutdown(slot->fd, how));
    return true;
}

bool accept_connection(void) {
    struct slot *slot = choose_open_slot(1U << KIND_LISTENER | 1U << KIND_PIPE | 1U << KIND_UDP);
    if (!slot || find_waiter(slot) || !can_block())
        return false;
    log_slot("accept", slot);
    int flags = CHOOSE(0, SOCK_NONBLOCK, SOCK_CLOEXEC);
    begin_wait(slot, SO_RCVTIMEO);
    int fd = accept4(slot->fd, NULL, NULL, flags);
    log_result(fd < 0 ? fd : fcntl(fd, F_GETFL));
    if (fd >= 0)
        close(fd);
    return true;
}

bool connect_to_listener(void) {
    struct slot *slot = choose_open_slot(1U << KIND_LISTENER);
    if (!slot)
        return false;
    struct sockaddr_un address;
    socklen_t size = sizeof address;
    log_slot("connect", slot);
    REQUIRE(getsockname(slot->fd, (struct sockaddr *)&address, &size) == 0);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    log_result(connect(fd, (struct sockaddr *)&address, size));
    close(fd);
    return true;
}

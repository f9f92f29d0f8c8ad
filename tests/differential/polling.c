// Operations that wait for any of several descriptors.
#include "operations.h"
#include "slots.h"
#include <sys/epoll.h>
#include <sys/select.h>

enum { MAX_POLLED_COUNT = 3, LONG_TIMEOUT_MS = 1000000 };

// Returns a timeout in milliseconds, or -1 for none.
static int choose_timeout(void) {
    int timeout_ms = can_block() ? CHOOSE(0, 1, -1, -1, LONG_TIMEOUT_MS) : CHOOSE(0, 1);
    log_text(" timeout %d", timeout_ms);
    return timeout_ms;
}

static const struct timespec *convert_timeout(int timeout_ms, struct timespec *storage) {
    *storage = (struct timespec){timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    return timeout_ms < 0 ? NULL : storage;
}

static bool is_short_timeout(int timeout_ms) {
    return timeout_ms == 0 || timeout_ms == 1;
}

static void call_select(struct pollfd *entries, int count, const struct timespec *timeout,
                        const sigset_t *mask) {
    static const short set_events[] = {POLLIN, POLLOUT, POLLPRI};
    fd_set sets[ARRAY_SIZE(set_events)] = {0};
    for (int i = 0; i < count; i++)
        for (int set = 0; set < ARRAY_SIZE(sets); set++)
            if (entries[i].events & set_events[set])
                FD_SET(entries[i].fd, &sets[set]);
    log_result(pselect(FD_SETSIZE, &sets[0], &sets[1], &sets[2], timeout, mask));
    for (int i = 0; i < count; i++)
        for (int set = 0; set < ARRAY_SIZE(sets); set++)
            entries[i].revents |= FD_ISSET(entries[i].fd, &sets[set]) ? set_events[set] : 0;
}

bool poll_slots(void) {
    struct slot *polled[MAX_POLLED_COUNT];
    struct pollfd entries[MAX_POLLED_COUNT];
    int count = 1 + get_random(MAX_POLLED_COUNT);
    for (int i = 0; i < count; i++)
        if (!(polled[i] = choose_open_slot(ALL_KINDS)) || find_waiter(polled[i]))
            return false;
    enum { POLL, PPOLL, PSELECT } method = get_random(3);
    for (int i = 0; i < count; i++) {
        entries[i] = (struct pollfd){
            polled[i]->fd, CHOOSE(POLLIN, POLLIN, POLLIN, POLLOUT, POLLPRI, 0, POLLRDHUP, POLLIN | POLLOUT)};
        log_slot(method == PSELECT ? "select" : "poll", polled[i]);
        log_text(" %#x", entries[i].events);
        self->polled_slots |= 1U << (polled[i] - slots);
        self->is_writing |= entries[i].events == POLLOUT;
    }
    int timeout_ms = choose_timeout();
    struct timespec timeout;
    sigset_t mask_storage;
    for (int i = 0; i < count; i++) {
        if (polled[i]->kind == KIND_SIGNALFD)
            block_signalfd_set();
        begin_wait(polled[i], 0);
    }
    const sigset_t *mask = method == POLL ? NULL : choose_temporary_mask(&mask_storage);
    self->must_finish = is_short_timeout(timeout_ms);
    if (method == POLL)
        log_result(poll(entries, count, timeout_ms));
    else if (method == PPOLL)
        log_result(ppoll(entries, count, convert_timeout(timeout_ms, &timeout), mask));
    else
        call_select(entries, count, convert_timeout(timeout_ms, &timeout), mask);
    for (int i = 0; i < count; i++)
        log_text(" %#x", entries[i].revents);
    return true;
}

bool change_epoll_member(void) {
    struct slot *instance = choose_open_slot(1U << KIND_EPOLL);
    struct slot *member = choose_open_slot(ALL_KINDS & ~(1U << KIND_EPOLL | 1U << KIND_SIGNALFD));
    if (!instance || !member || find_waiter(member))
        return false;
    int command = CHOOSE(EPOLL_CTL_ADD, EPOLL_CTL_ADD, EPOLL_CTL_MOD, EPOLL_CTL_DEL);
    struct epoll_event event = {CHOOSE(EPOLLIN, EPOLLIN, EPOLLOUT, EPOLLIN | EPOLLRDHUP),
                                {.u32 = member - slots}};
    event.events |= CHOOSE(0, 0, EPOLLET, EPOLLONESHOT, EPOLLEXCLUSIVE);
    log_slot("epoll_ctl", instance);
    log_slot("member", member);
    log_text(" command %d events %#x", command, event.events);
    epoll_members[instance->channel] |= 1U << member->channel;
    log_result(epoll_ctl(instance->fd, command, member->fd, &event));
    return true;
}

bool wait_in_epoll(void) {
    struct slot *slot = choose_open_slot(1U << KIND_EPOLL);
    if (!slot || find_waiter(slot))
        return false;
    log_slot("epoll_wait", slot);
    int timeout_ms = choose_timeout();
    sigset_t mask_storage;
    struct epoll_event events[4 * SLOT_COUNT];
    begin_wait(slot, 0);
    const sigset_t *mask = choose_temporary_mask(&mask_storage);
    self->must_finish = is_short_timeout(timeout_ms);
    int count;
    // Natively, even an ignored signal can make the call fail with EINTR.
    uint32_t signal_count = self->signal_count;
    do
        count = epoll_pwait(slot->fd, events, ARRAY_SIZE(events), timeout_ms, mask);
    while (count < 0 && errno == EINTR && self->signal_count == signal_count);
    log_result(count);
    uint32_t hash_sum = 0; // the order of the events is unspecified
    for (int i = 0; i < count; i++)
        hash_sum += hash_bytes(&events[i], sizeof *events);
    log_text(" hash %x", hash_sum);
    return true;
}

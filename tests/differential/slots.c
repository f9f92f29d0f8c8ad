#include "slots.h"
#include <sys/ioctl.h>

struct slot slots[SLOT_COUNT];
uint32_t epoll_members[CHANNEL_COUNT];

static uint32_t signalfd_channels;

static uint32_t add_epoll_members(uint32_t channels) {
    uint32_t result = channels;
    for (int i = 0; i < CHANNEL_COUNT; i++)
        if (channels >> i & 1)
            result |= epoll_members[i];
    return result;
}

struct worker *find_waiter(const struct slot *slot) {
    for (struct worker *worker = workers; worker < workers + WORKER_COUNT; worker++)
        if (worker != self &&
            add_epoll_members(worker->waited_channels) & add_epoll_members(1U << slot->channel))
            return worker;
    return NULL;
}

bool is_waiting_on_signalfd(const struct worker *worker) {
    return worker->waited_channels & signalfd_channels;
}

struct slot *choose_open_slot(uint32_t kinds) {
    struct slot *chosen = NULL;
    for (int attempt = 0; attempt < 3 && !(chosen && find_waiter(chosen)); attempt++) {
        struct slot *slot = &slots[get_random(SLOT_COUNT)];
        if (slot->is_open && kinds >> slot->kind & 1)
            chosen = slot;
    }
    return chosen;
}

struct slot *choose_free_slot(const struct slot *excluded) {
    for (struct slot *slot = slots; slot < slots + SLOT_COUNT; slot++)
        if (!slot->is_open && slot != excluded)
            return slot;
    return NULL;
}

int allocate_channel(void) {
    uint32_t used = 0;
    for (int i = 0; i < SLOT_COUNT; i++)
        used |= slots[i].is_open ? 1U << slots[i].channel : 0;
    for (int i = 0; i < WORKER_COUNT; i++)
        used |= workers[i].waited_channels;
    int channel = __builtin_ffs(~add_epoll_members(used)) - 1;
    if (channel >= 0) {
        epoll_members[channel] = 0;
        signalfd_channels &= ~(1U << channel);
    }
    return channel;
}

void log_slot(const char *call_name, const struct slot *slot) {
    static const char *const kind_names[KIND_COUNT] = {"pipe",     "stream", "datagram", "seqpacket",
                                                       "tcp",      "udp",    "listener", "eventfd",
                                                       "signalfd", "epoll",  "file"};
    log_text(" %s %s%d/%d", call_name, kind_names[slot->kind], slot->channel, (int)(slot - slots));
}

void begin_wait(const struct slot *slot, int timeout_option) {
    struct timeval timeout = {0};
    socklen_t size = sizeof timeout;
    if (timeout_option && SOCKET_KINDS >> slot->kind & 1)
        getsockopt(slot->fd, SOL_SOCKET, timeout_option, &timeout, &size);
    if (slot->kind == KIND_SIGNALFD)
        signalfd_channels |= 1U << slot->channel;
    self->waited_channels |= 1U << slot->channel;
    self->fd = slot->fd;
    self->must_finish = !timeout.tv_sec && timeout.tv_usec;
}

// Closing a UNIX socket wakes its peer before it frees the unread data, so whether a poll of the peer reports
// POLLOUT with the POLLHUP depends on timing.
static bool would_race_with_poll(const struct slot *slot) {
    const struct worker *waiter = find_waiter(slot);
    bool is_polled = waiter && (waiter->polled_slots || !(waiter->waited_channels >> slot->channel & 1));
    int size = 0;
    return is_polled && UNIX_KINDS >> slot->kind & 1 && !ioctl(slot->fd, FIONREAD, &size) && size;
}

bool prepare_close(const struct slot *slot) {
    if (would_race_with_poll(slot))
        return false;
    for (int i = 0; i < WORKER_COUNT; i++)
        if (workers[i].polled_slots >> (slot - slots) & 1)
            return false;
    for (int i = 0; i < WORKER_COUNT; i++)
        workers[i].has_lost_fd |= workers[i].fd == slot->fd;
    return true;
}

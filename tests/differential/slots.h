// The descriptors on which the operations act. A channel is a pipe, a pair of connected sockets or a single
// file. At most one operation waits on a channel, because the order in which two would wake is unspecified.
#pragma once
#include "workers.h"

enum { SLOT_COUNT = 14, CHANNEL_COUNT = 32 };

enum kind {
    KIND_PIPE,
    KIND_UNIX_STREAM,
    KIND_UNIX_DATAGRAM,
    KIND_UNIX_SEQPACKET,
    KIND_TCP,
    KIND_UDP,
    KIND_LISTENER,
    KIND_EVENTFD,
    KIND_SIGNALFD,
    KIND_EPOLL,
    KIND_FILE,
    KIND_COUNT,
};

#define ALL_KINDS ((1U << KIND_COUNT) - 1)
#define UNIX_KINDS (1U << KIND_UNIX_STREAM | 1U << KIND_UNIX_DATAGRAM | 1U << KIND_UNIX_SEQPACKET)
#define SOCKET_KINDS (UNIX_KINDS | 1U << KIND_TCP | 1U << KIND_UDP | 1U << KIND_LISTENER)

struct slot {
    bool is_open;
    int fd;
    enum kind kind;
    int channel;
};

extern struct slot slots[SLOT_COUNT];

// For each channel that is an epoll instance, a bit for each channel that has been added to it.
extern uint32_t epoll_members[CHANNEL_COUNT];

// These return NULL if there is no such slot. The first prefers a channel on which an operation waits.
struct slot *choose_open_slot(uint32_t kinds);
struct slot *choose_free_slot(const struct slot *excluded);

// Returns a channel that no slot, operation or epoll instance refers to, or -1.
int allocate_channel(void);

// Returns the worker that may be woken by a change to the channel of `slot` or of its epoll members, or NULL.
struct worker *find_waiter(const struct slot *slot);
bool is_waiting_on_signalfd(const struct worker *worker);

// Logs the name of a call and its slot.
void log_slot(const char *call_name, const struct slot *slot);

// Call before an operation on `slot` that may block. `timeout_option` is SO_RCVTIMEO, SO_SNDTIMEO or 0.
void begin_wait(const struct slot *slot, int timeout_option);

// Call before `slot` is closed or replaced. Returns false if the effect on a waiter would be unspecified.
bool prepare_close(const struct slot *slot);

#include "syscall_shims/io/setsockopt.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <sys/socket.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/classify.h"
#include "syscall_shims/forward/forward.h"

// Options that change neither when a call blocks, relative to what poll reports, nor where a transfer ends.
// Each list ends at its first 0.
static const struct {
    int level;
    uint8_t options[32];
} neutral_options[] = {
    {SOL_SOCKET,
     {SO_DEBUG,
      SO_REUSEADDR,
      SO_REUSEPORT,
      SO_DONTROUTE,
      SO_BROADCAST,
      SO_SNDBUF,
      SO_RCVBUF,
      SO_SNDBUFFORCE,
      SO_RCVBUFFORCE,
      SO_KEEPALIVE,
      SO_OOBINLINE,
      SO_NO_CHECK,
      SO_PRIORITY,
      SO_LINGER,
      SO_BINDTODEVICE,
      SO_MARK,
      SO_TIMESTAMP,
      SO_TIMESTAMPNS,
      SO_RXQ_OVFL,
      SO_INCOMING_CPU,
      SO_ZEROCOPY,
      SO_MAX_PACING_RATE,
      SO_ATTACH_FILTER,
      SO_DETACH_FILTER,
      SO_ATTACH_REUSEPORT_CBPF,
      SO_ATTACH_REUSEPORT_EBPF}},
    {IPPROTO_TCP,
     {TCP_NODELAY, TCP_MAXSEG, TCP_CORK, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT, TCP_SYNCNT, TCP_LINGER2,
      TCP_DEFER_ACCEPT, TCP_WINDOW_CLAMP, TCP_QUICKACK, TCP_CONGESTION, TCP_USER_TIMEOUT, TCP_FASTOPEN,
      TCP_NOTSENT_LOWAT, TCP_INQ}},
    {IPPROTO_UDP, {UDP_CORK, UDP_SEGMENT, UDP_GRO}},
    {IPPROTO_IP,
     {IP_TOS,
      IP_TTL,
      IP_OPTIONS,
      IP_PKTINFO,
      IP_MTU_DISCOVER,
      IP_RECVERR,
      IP_RECVTTL,
      IP_RECVTOS,
      IP_FREEBIND,
      IP_TRANSPARENT,
      IP_RECVORIGDSTADDR,
      IP_BIND_ADDRESS_NO_PORT,
      IP_MULTICAST_IF,
      IP_MULTICAST_TTL,
      IP_MULTICAST_LOOP,
      IP_MULTICAST_ALL,
      IP_ADD_MEMBERSHIP,
      IP_DROP_MEMBERSHIP,
      MCAST_JOIN_GROUP,
      MCAST_LEAVE_GROUP}},
    {IPPROTO_IPV6,
     {IPV6_V6ONLY, IPV6_TCLASS, IPV6_UNICAST_HOPS, IPV6_RECVPKTINFO, IPV6_RECVHOPLIMIT, IPV6_RECVTCLASS,
      IPV6_MTU_DISCOVER, IPV6_DONTFRAG, IPV6_RECVERR, IPV6_MULTICAST_IF, IPV6_MULTICAST_HOPS,
      IPV6_MULTICAST_LOOP, IPV6_JOIN_GROUP, IPV6_LEAVE_GROUP, MCAST_JOIN_GROUP, MCAST_LEAVE_GROUP}},
};

static bool is_neutral_option(int level, int option) {
    for (size_t i = 0; i < ARRAY_SIZE(neutral_options); i++)
        for (const uint8_t *listed = neutral_options[i].options; neutral_options[i].level == level && *listed;
             listed++)
            if (*listed == option)
                return true;
    return false;
}

static bool is_timeout_option(int level, int option) {
    return level == SOL_SOCKET && (option == SO_RCVTIMEO_OLD || option == SO_SNDTIMEO_OLD ||
                                   option == SO_RCVTIMEO_NEW || option == SO_SNDTIMEO_NEW);
}

static bool is_modeled_setting(int level, int option, long value_address) {
    int64_t seconds;
    int byte_count;
    // A negative timeout makes calls fail at once, but getsockopt reports it as no timeout.
    if (is_timeout_option(level, option))
        return user_read(&seconds, value_address) && seconds >= 0;
    if (level == SOL_SOCKET && option == SO_RCVLOWAT)
        return user_read(&byte_count, value_address) && (unsigned)byte_count <= 1;
    return is_neutral_option(level, option);
}

long shim_setsockopt(struct thread *t) {
    const long *arg = get_syscall_args(t);
    int level = (int)arg[1];
    int option = (int)arg[2];
    long result = forward_may_block(t);
    if (result < 0)
        return result;
    bool is_modeled = is_modeled_setting(level, option, arg[3]);
    struct fd_entry *entry = is_modeled ? fd_table_find_for_thread(t, arg[0]) : fd_classify(t, (int)arg[0]);
    if (entry && !is_modeled)
        fd_set_kernel_only(entry, (int)arg[0]);
    if (entry && is_timeout_option(level, option)) {
        lock_acquire(&entry->source.lock, RANK_POLL_SOURCE);
        entry->has_cached_timeout[DIRECTION_READ] = entry->has_cached_timeout[DIRECTION_WRITE] = false;
        lock_release(&entry->source.lock);
    }
    return result;
}

#include "syscall_shims/io/received_control.h"

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/fd_query.h"
#include "syscall_shims/io/fd_call.h"

enum { CONTROL_TYPE_PIDFD = 4 }; // Linux 6.5's SCM_PIDFD

struct credentials_message {
    struct cmsghdr header;
    struct ucred sender;
};

// Returns the address of the first message that has level SOL_SOCKET and `type`, or NULL.
static const char *find_message(const struct msghdr *message, int type) {
    const char *control = message->msg_control;
    struct cmsghdr header;
    for (size_t offset = 0;
         offset + sizeof header <= message->msg_controllen && user_read(&header, control + offset) &&
         header.cmsg_len >= sizeof header && header.cmsg_len <= message->msg_controllen;
         offset += CMSG_ALIGN(header.cmsg_len))
        if (header.cmsg_level == SOL_SOCKET && header.cmsg_type == type)
            return control + offset;
    return NULL;
}

bool received_control_has_credentials(struct thread *t, const struct io_request *request,
                                      const struct fd_entry *entry) {
    if (!t->wait.io.control_size || entry->kind != FD_KIND_STREAM || entry->socket_class != SOCKET_UNIX ||
        request->socket_flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB) || entry->is_nonblocking)
        return false;
    int fd = fd_call_begin_attempt(t, request->fd, NULL);
    bool has_credentials = (request->socket_flags & MSG_WAITALL || socket_get_option(fd, SO_RCVLOWAT) > 1) &&
                           socket_passes_credentials(fd) && !socket_has_peek_offset(fd) &&
                           !io_request_is_complete(request, 1);
    fd_call_end_attempt(t, NULL);
    return has_credentials;
}

// Waits for data. Returns 1 if its sender has the credentials in `received`, or else what ends the call.
static long peek_at_sender(struct thread *t, const struct kernel_wait *wait, const struct msghdr *received) {
    char byte;
    struct credentials_message next = {0};
    struct msghdr peek = {.msg_iov = &(struct iovec){&byte, 1},
                          .msg_iovlen = 1,
                          .msg_control = &next,
                          .msg_controllen = sizeof next};
    long result = kernel_wait_forward(t, wait, __NR_recvmsg,
                                      (struct syscall_args){{get_syscall_args(t)[0], (long)&peek, MSG_PEEK}});
    const char *address = find_message(received, SCM_CREDENTIALS);
    struct ucred sender;
    if (result <= 0 || !address || !user_read(&sender, address + sizeof(struct cmsghdr)))
        return result;
    return sender.pid == next.sender.pid && sender.uid == next.sender.uid && sender.gid == next.sender.gid;
}

// Another reader may take the data between the two syscalls.
static long receive_part(struct thread *t, const struct kernel_wait *wait, struct io_attempt *attempt,
                         const struct msghdr *received) {
    attempt->args.values[2] |= MSG_DONTWAIT;
    for (;;) {
        long result = peek_at_sender(t, wait, received);
        if (result < 0 || (!result && t->wait.io.bytes_done))
            return result;
        result = kernel_wait_forward(t, wait, attempt->number, attempt->args);
        if (result != -EAGAIN)
            return result;
    }
}

COLD long received_control_forward(struct thread *t, const struct io_request *request,
                                   const struct kernel_wait *wait, struct io_attempt *attempt,
                                   bool has_credentials) {
    if (!t->wait.io.bytes_done)
        return receive_part(t, wait, attempt, &(struct msghdr){0});
    struct msghdr *program_message = (struct msghdr *)request->arg[1];
    struct msghdr received;
    if (!user_read(&received, program_message) || find_message(&received, SCM_RIGHTS))
        return 0;
    const char *pidfd_message = find_message(&received, CONTROL_TYPE_PIDFD);
    int pidfd = -1;
    if (pidfd_message)
        user_read(&pidfd, pidfd_message + sizeof(struct cmsghdr));
    if (attempt->args.values[1] == (long)program_message) { // a peek that is repeated
        attempt->message = (struct msghdr){.msg_iov = received.msg_iov, .msg_iovlen = received.msg_iovlen};
        attempt->args.values[1] = (long)&attempt->message;
    }
    attempt->message.msg_control = received.msg_control;
    attempt->message.msg_controllen = t->wait.io.control_size;
    long result = has_credentials ? receive_part(t, wait, attempt, &received)
                                  : kernel_wait_forward(t, wait, attempt->number, attempt->args);
    if (result <= 0)
        return result;
    if (pidfd >= 0) // its message has been overwritten
        SYS(close, pidfd);
    user_write(&program_message->msg_controllen, &attempt->message.msg_controllen);
    user_write(&program_message->msg_flags, &attempt->message.msg_flags);
    return result;
}

#include "syscall_shims/io/scm_rights.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include "syscall_shims/core/user_memory.h"
#include "syscall_shims/fd/classify.h"
#include "syscall_shims/fd/internal_fd.h"

// Returns false if the syscall has no readable message at `index`.
static bool read_message(struct thread *t, unsigned index, struct msghdr *message) {
    const long *arg = get_syscall_args(t);
    bool is_batch = get_syscall_number(t) == __NR_sendmmsg || get_syscall_number(t) == __NR_recvmmsg;
    unsigned count = is_batch ? MIN((unsigned)arg[2], UIO_MAXIOV) : 1;
    return index < count && user_read(message, (uintptr_t)arg[1] + index * sizeof(struct mmsghdr));
}

static void mark_sent_fds(struct thread *t, const struct msghdr *message) {
    const char *control = message->msg_control;
    struct cmsghdr header;
    for (size_t offset = 0; offset + sizeof header <= MIN(message->msg_controllen, INT32_MAX);
         offset += CMSG_ALIGN(header.cmsg_len)) {
        if (!user_read(&header, control + offset) || header.cmsg_len < sizeof header ||
            header.cmsg_len > MIN(message->msg_controllen, INT32_MAX) - offset)
            return;
        if (header.cmsg_level != SOL_SOCKET || header.cmsg_type != SCM_RIGHTS)
            continue;
        fd_table_record_export();
        const char *fds = control + offset + sizeof header;
        size_t count = MIN((header.cmsg_len - sizeof header) / sizeof(int), MAX_RESERVED_FDS);
        int fd;
        for (size_t i = 0; i < count && user_read(&fd, fds + i * sizeof fd); i++)
            fd_mark_duplicated(t, fd);
    }
}

NOINLINE void scm_rights_prepare_send(struct thread *t) {
    struct msghdr message;
    for (unsigned i = 0; read_message(t, i, &message); i++)
        mark_sent_fds(t, &message);
}

NOINLINE void scm_rights_prepare_receive(struct thread *t) {
    size_t count = 0;
    struct msghdr message;
    for (unsigned i = 0; count < MAX_RESERVED_FDS && read_message(t, i, &message); i++)
        if (message.msg_controllen > sizeof(struct cmsghdr))
            count += (message.msg_controllen - sizeof(struct cmsghdr)) / sizeof(int);
    if (count && !thread_has_unshared_fds(t))
        internal_fd_reserve(thread_get_m(t), (int)MIN(count, MAX_RESERVED_FDS));
}

// /proc/ID/timerslack_ns, for the thread `tid`. These return 0 or a negative errno.
#pragma once

#include <sys/uio.h>

#include "syscall_shims/core/thread.h"

long timer_slack_file_read(struct thread *t, int tid, struct string_buffer *contents);
long timer_slack_file_write(struct thread *t, int tid, struct iovec buffer);

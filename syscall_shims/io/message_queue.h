#pragma once

#include "syscall_shims/core/thread.h"

// mq_timedsend and mq_timedreceive.
syscall_handler shim_message_queue_transfer;

// Maps each syscall number to its handler.
#pragma once

#include "syscall_shims/core/handler.h"

struct syscall_policy {
    syscall_handler *handler;
    uint8_t fd_args; // bit i is set if argument i is a descriptor; internal ones give EBADF
};

const struct syscall_policy *syscall_table_lookup(long number);

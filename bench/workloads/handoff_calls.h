// The syscalls in which the hand-off workload blocks.
#pragma once

#include <stdbool.h>

struct blocking_call {
    void (*initialize)(void);
    void (*arm)(void); // makes the next enter() block
    void (*enter)(void);
    void (*release)(void);     // unblocks enter() from another thread; NULL for disk I/O
    bool has_nonblocking_form; // enter() returns immediately unless arm() preceded it
};

extern const char *const call_names[];     // NULL-terminated
extern const struct blocking_call calls[]; // in the same order

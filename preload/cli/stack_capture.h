// Captures a goroutine's state and a stack that is consistent with it, while the process continues to run.
#pragma once

#include "preload/cli/unwind.h"
#include "preload/inspect/state_reader.h"

struct stack_capture {
    struct goroutine g;
    struct call_stack stack;
    const char *warning; // NULL, or why the stack is missing or may be stale
};

// `capture->g` is the input, and may be read again. Returns false if the goroutine has exited.
bool capture_stack(struct stack_capture *capture);

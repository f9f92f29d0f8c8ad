// Activation: the transition from dormant to running, at the process's first thread creation.
#pragma once

// Call before any operation that creates a thread. Returns 0 once goro is running or has permanently fallen
// back to native threads. Returns EAGAIN, with goro still dormant, if a thread or memory limit was reached,
// and EINVAL if the kernel allows this process no threads.
int ensure_activated(void);

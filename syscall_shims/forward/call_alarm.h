// Interrupts a blocking syscall at a monotonic time. The kernel starts the timeout of a socket or a
// terminal again when a call is repeated, and has no argument that could shorten it.
#pragma once

#include "syscall_shims/core/thread.h"

// These bracket one attempt on the same M. They do nothing if `time` is NO_DEADLINE.
void call_alarm_arm(const struct thread *t, int64_t time);
void call_alarm_disarm(const struct thread *t, int64_t time);

// Called by sysmon. Returns the time of the next call, or NO_DEADLINE.
int64_t call_alarm_poll(struct m *sysmon);

#!/bin/bash
# A program whose threads are being preempted keeps running after strace has attached and detached 100 times,
# although strace may discard a signal that it has intercepted when it detaches.
. "$(dirname "$0")/common.sh"

ATTACH_COUNT=100

command -v strace >/dev/null || skip "strace is not installed"
strace -o /dev/null true 2>/dev/null || skip "ptrace is not permitted"

has_attached_or_failed() { [ -s strace.log ]; }

compile_program start-threads
start_program GORO_MAXPROCS=2 ./start-threads spin 6
wait_for_line ready
for ((round = 0; round < ATTACH_COUNT; round++)); do
    : >strace.log
    strace -f -o /dev/null -p "$PID" 2>strace.log {INPUT_FD}>&- &
    tracer=$!
    wait_for "strace to attach in round $round" has_attached_or_failed
    ! grep -q 'Operation not permitted' strace.log || skip "PTRACE_SEIZE is not permitted"
    grep -q attached strace.log || fail "round $round: $(cat strace.log)"
    sleep 0.01
    kill "$tracer"
    wait "$tracer" 2>/dev/null
done
# The main thread sees the end of its input only if a spinning thread is still preempted.
stop_program

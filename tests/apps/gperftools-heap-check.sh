#!/bin/bash
# A threaded program exits under gperftools' heap checker, which stops its threads with ptrace and finds no leak.
. "$(dirname "$0")/common.sh"
EXTRA_PRELOAD=$LIBDIR/libtcmalloc.so.4
require_programs gcc "$EXTRA_PRELOAD"
run_native gcc -O2 -pthread "$SOURCE_DIR/cross-thread-free.c" -o cross-thread-free || fail "gcc exited with status $?"
START_MS=$(get_time_ms)
output=$(run_tested HEAPCHECK=normal ./cross-thread-free tc_malloc 1 2>checker.log) || fail "exit status $?"
assert_equal output "$output" ok
grep -q "No leaks found" checker.log || fail "the heap checker did not report a completed check"
report_metric "$(get_elapsed_ms)" ms

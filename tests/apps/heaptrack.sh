#!/bin/bash
# heaptrack records the allocations that the threads of a program make.
. "$(dirname "$0")/common.sh"
require_programs gcc heaptrack heaptrack_print
run_native gcc -O2 -pthread "$SOURCE_DIR/cross-thread-free.c" -o cross-thread-free || fail "gcc exited with status $?"
START_MS=$(get_time_ms)
run_tested heaptrack -o profile ./cross-thread-free heaptrack_malloc 1 >heaptrack.log 2>&1 || fail "exit status $?"
elapsed_ms=$(get_elapsed_ms)
grep -qx ok heaptrack.log || fail "the program did not print ok"
run_native heaptrack_print profile.* >report.log || fail "heaptrack_print exited with status $?"
# 32 threads allocate 2,000 blocks each.
count=$(sed -n 's/^calls to allocation functions: \([0-9]*\).*/\1/p' report.log)
((count >= 64000)) || fail "got $count allocations, expected at least 64000"
report_metric "$elapsed_ms" ms

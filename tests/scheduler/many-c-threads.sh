#!/bin/bash
# 20,000 blocked C threads use at most nproc + 8 kernel threads.
. "$(dirname "$0")/../system/common.sh"
compile_program start-threads
start_program ./start-threads wait 20000
wait_for_line ready
assert_multiplexed 20000 $(($(nproc) + 8))
stop_program
assert_stderr_empty "20,000 threads"
echo "20,000 threads use $KERNEL_THREAD_COUNT kernel threads"

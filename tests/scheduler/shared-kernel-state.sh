#!/bin/bash
# 64 threads that inherit changed kernel state use fewer than 16 kernel threads.
. "$(dirname "$0")/../system/common.sh"
compile_program inherit-state
for setting in affinity nice no-new-privs restored-memory-policy timer-slack; do
    start_program ./inherit-state "$setting"
    wait_for_line ready
    assert_multiplexed 64 15
    stop_program
    assert_stderr_empty "$setting"
    echo "$setting: 64 threads use $KERNEL_THREAD_COUNT kernel threads"
done

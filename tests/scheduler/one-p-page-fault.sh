#!/bin/bash
# With one P, a thread blocked in a user-mode page fault does not block the thread that resolves the fault.
. "$(dirname "$0")/../system/common.sh"
compile_program page-fault
DEADLINE=$((SECONDS + 25))

for thread in main other; do
    run_tested GORO_MAXPROCS=1 ./page-fault load "$thread"
    status=$?
    ((status != 77)) || skip "userfaultfd is not permitted"
    assert_equal "exit status with a fault on the $thread thread" "$status" 0
done

#!/bin/bash
# With one P, a thread blocked in a page fault inside a syscall does not block the thread that resolves the fault.
. "$(dirname "$0")/../system/common.sh"
compile_program page-fault
DEADLINE=$((SECONDS + 25))

for syscall in write pread nanosleep futex; do
    for thread in main other; do
        run_tested GORO_MAXPROCS=1 ./page-fault "$syscall" "$thread"
        status=$?
        ((status != 77)) || skip "userfaultfd for kernel-mode faults requires CAP_SYS_PTRACE"
        assert_equal "exit status with a fault in $syscall on the $thread thread" "$status" 0
    done
done

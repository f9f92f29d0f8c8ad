#!/bin/bash
# With one P, a thread keeps echoing its input while another is in flock, the open of a FIFO, waitpid or a busy loop.
. "$(dirname "$0")/../system/common.sh"
compile_program block-one-thread
mkfifo fifo
exec {lock_fd}>lock

for operation in flock fifo waitpid loop; do
    for thread in main other; do
        flock "$lock_fd"
        start_program GORO_MAXPROCS=1 ./block-one-thread "$operation" "$thread"
        wait_for_line blocking
        for round in 1 2 3; do
            sleep 0.02
            send_line "$operation $thread $round"
            wait_for_line "$operation $thread $round"
        done
        ! has_output_line returned || fail "$operation did not block"
        case $operation in
        flock) flock -u "$lock_fd" ;;
        fifo | waitpid) run_native sh -c ': >fifo' || fail "the FIFO has no reader" ;;
        esac
        stop_program
        has_output_line returned || fail "$operation did not return"
        assert_stderr_empty "$operation"
    done
done

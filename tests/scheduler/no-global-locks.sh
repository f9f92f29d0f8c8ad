#!/bin/bash
# The steady paths of a switch, a sleep, read, poll, epoll_wait and a hand-off take no lock that all Ps share.
. "$(dirname "$0")/../system/common.sh"
require_goro
LIB=$(dirname "$LIB")/tests/unit/checked/libgoro.so
[ -f "$LIB" ] || skip "the test requires the checked build of the library"
compile_program count-global-locks
for p_count in "" 8; do
    for path in switch sleep read poll epoll handoff; do
        output=$(run_tested ${p_count:+GORO_MAXPROCS=$p_count} ./count-global-locks $path) ||
            fail "$path: exit status $?"
        read -r operation_count elapsed_ms lock_count <<<"$output"
        # sysmon takes a few such locks per millisecond, however many operations there are.
        max_count=$((operation_count / 8 + 5 * elapsed_ms))
        ((lock_count <= max_count)) ||
            fail "$path: $operation_count operations in $elapsed_ms ms took $lock_count global locks, expected at most $max_count"
    done
done

#!/bin/bash
# At or near vm.max_map_count, pthread_create succeeds or returns EAGAIN, and existing threads make progress.
. "$(dirname "$0")/common.sh"
(($(</proc/sys/vm/max_map_count) <= 1 << 20)) || skip "vm.max_map_count is above $((1 << 20))"
compile_program exhaust-resource

for phase in before after; do
    for free_count in 0 2 5 8 12 20; do
        run_tested GORO_MAXPROCS=2 ./exhaust-resource mappings "$phase" "$free_count" >out.log ||
            fail "$free_count free mappings $phase the first thread: exit status $?"
    done
done

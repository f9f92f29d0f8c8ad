#!/bin/bash
# Threads use no file descriptors: with RLIMIT_NOFILE=32 and few or no free descriptors, all of them start and run.
. "$(dirname "$0")/common.sh"
require_programs prlimit
compile_program exhaust-resource
command=(prlimit --nofile=32 ./exhaust-resource descriptors)

# Activation reads /proc, which needs a descriptor. goro then falls back to native threads, because returning EAGAIN
# would fail a pthread_create that succeeds natively.
description="no free descriptor before the first thread"
count=$(run_tested GORO_STRICT=0 "${command[@]}" before 0 2>err.log) || fail "$description: exit status $?"
assert_equal "$description: thread count" "$count" 100
[ -z "$LIB" ] || assert_one_message "$description" "Too many open files"

for scenario in before:{1,2,32} after:{0,1,32}; do
    phase=${scenario%:*} free_count=${scenario#*:}
    for procs in 1 8; do
        description="$free_count free descriptors $phase the first thread, with $procs Ps"
        count=$(run_tested GORO_MAXPROCS=$procs "${command[@]}" "$phase" "$free_count") ||
            fail "$description: exit status $?"
        assert_equal "$description: thread count" "$count" 100
    done
done

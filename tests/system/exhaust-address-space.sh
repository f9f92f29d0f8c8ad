#!/bin/bash
# Under RLIMIT_AS, a program can create at least 90% of the threads that it can create natively.
# goro itself maps about 4 MiB, so that does not hold for much smaller limits than these.
. "$(dirname "$0")/common.sh"
require_programs prlimit
compile_program count-max-threads

while read -r limit_mib stack_kib; do
    command=(prlimit --as=$((limit_mib << 20)) ./count-max-threads "$stack_kib")
    native_count=$(run_native "${command[@]}") || fail "native run in $limit_mib MiB: exit status $?"
    ((native_count > 0)) || fail "native run in $limit_mib MiB: no thread started"
    for procs in 1 8; do
        description="$stack_kib KiB stacks in $limit_mib MiB with $procs Ps"
        count=$(run_tested GORO_MAXPROCS=$procs "${command[@]}") || fail "$description: exit status $?"
        ((count * 10 >= native_count * 9)) || fail "$description: $count threads, and $native_count natively"
        echo "$description: $count threads, and $native_count natively"
    done
done <<EOF
96 16
64 256
128 64
256 1024
1024 8192
EOF

#!/bin/bash
# With more than GORO_MAXPROCS CPU-bound threads, exactly GORO_MAXPROCS kernel threads are running.
# Without a valid value, there is one P per usable CPU.
. "$(dirname "$0")/common.sh"
require_goro
compile_program start-threads
compile_program report-procs
unset GORO_STRICT
cpu_count=$(count_usable_cpus) cpu_list=$(get_allowed_cpu_list)

assert_parallelism() { # EXPECTED_COUNT [NAME=VALUE...] [LAUNCHER...]
    start_program "${@:2}" ./start-threads spin $(($1 + 4))
    wait_for_line ready
    wait_for "$1 running kernel threads with: ${*:2}" has_running_threads "$1"
    stop_program
}

assert_p_count() { # EXPECTED_COUNT [NAME=VALUE...] [LAUNCHER...]
    start_program "${@:2}" ./report-procs
    wait_for_procs "$1" "with: ${*:2}"
    stop_program
}

for procs in 1 3 ' 5 '; do
    assert_parallelism $((procs)) "GORO_MAXPROCS=$procs"
    assert_stderr_empty "GORO_MAXPROCS='$procs'"
done
assert_p_count "$cpu_count"
assert_p_count "$cpu_count" GORO_MAXPROCS=
assert_stderr_empty "GORO_MAXPROCS=''"
assert_p_count "$cpu_count" GORO_MAXPROCS=7x
assert_p_count 1 taskset -c "${cpu_list%%[,-]*}"

#!/bin/bash
# The number of Ps follows changes of the CPU affinity while the program runs.
. "$(dirname "$0")/../system/common.sh"
require_goro
require_programs taskset
cpu_count=$(count_usable_cpus) cpu_list=$(get_allowed_cpu_list)
((cpu_count > 1)) || skip "the test requires 2 CPUs"
compile_program report-procs

for option in -p -ap; do
    start_program ./report-procs
    wait_for_procs "$cpu_count" "at start-up"
    taskset -c "$option" "${cpu_list%%[,-]*}" "$PID" >/dev/null || fail "taskset exited with status $?"
    wait_for_procs 1 "after taskset $option"
    taskset -c "$option" "$cpu_list" "$PID" >/dev/null || fail "taskset exited with status $?"
    wait_for_procs "$cpu_count" "after reverting taskset $option"
    stop_program
    assert_stderr_empty "taskset $option"
done

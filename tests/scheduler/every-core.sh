#!/bin/bash
# CPU-bound threads that one thread created run on every CPU simultaneously.
. "$(dirname "$0")/../system/common.sh"
cpu_count=$(count_usable_cpus)
((cpu_count > 1)) || skip "the test requires 2 CPUs"
uses_all_cpus() { (($(list_running_cpus | sort -u | wc -l) >= cpu_count)); }
# A single sample could count an M that is about to sleep.
uses_all_cpus_in_three_samples() { uses_all_cpus && sleep 0.02 && uses_all_cpus && sleep 0.02 && uses_all_cpus; }

compile_program start-threads
for thread_count in "$cpu_count" $((4 * cpu_count)); do
    start_program ./start-threads spin "$thread_count"
    wait_for_line ready
    wait_for "$thread_count threads to run on $cpu_count CPUs" uses_all_cpus_in_three_samples
    stop_program
done

#!/bin/bash
# When CPUs come online, every thread's affinity mask includes them, and the P count follows.
# shellcheck source=../common.sh
. "$(dirname "$0")/../common.sh"

for mode in native goro; do
    set_cpus_online 0 {4..7}
    start_probe "$mode" .
    [[ $mode == native ]] || expect_procs 4 "with CPUs 4-7 offline"
    # A hand-off may pin an M temporarily. The mask that is restored must not omit the offline CPUs.
    wait_for_output "reply to 'block'" 'done' query_probe block
    wait_for_output "CPU count from sched_getaffinity with CPUs 4-7 offline" 4 query_probe affinity

    set_cpus_online 1 {4..7}
    expect_affinity 0-7 8 "after CPUs 4-7 came online"
    [[ $mode == native ]] || expect_procs 8 "after CPUs 4-7 came online"
    stop_probe
done

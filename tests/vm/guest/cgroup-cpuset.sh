#!/bin/bash
# The P count and the threads' affinity masks follow cpuset.cpus.
# shellcheck source=../common.sh
. "$(dirname "$0")/../common.sh"

create_cgroup group
set_cgroup_value group/cpuset.cpus 0-3
start_probe goro group
expect_procs 4 "with the initial cpuset 0-3"

for step in 2-7:6 5:1 0-7:8; do
    cpu_list=${step%:*} cpu_count=${step#*:}
    set_cgroup_value group/cpuset.cpus "$cpu_list"
    expect_procs "$cpu_count" "with the cpuset $cpu_list"
    expect_affinity "$cpu_list" "$cpu_count" "with the cpuset $cpu_list"
done
stop_probe

#!/bin/bash
# The P count follows cpu.max of the process's cgroup and of its ancestors: rounded up, and at least 2.
# shellcheck source=../common.sh
. "$(dirname "$0")/../common.sh"

create_cgroup parent
create_cgroup parent/child
set_cgroup_value parent/child/cpu.max '400000 100000'
start_probe goro parent/child
expect_procs 4 "with an initial quota of 4 CPUs"

set_cgroup_value parent/child/cpu.max '250000 100000'
expect_procs 3 "with a quota of 2.5 CPUs"
set_cgroup_value parent/child/cpu.max '50000 100000'
expect_procs 2 "with a quota of 0.5 CPUs"
set_cgroup_value parent/child/cpu.max '300000 50000'
expect_procs 6 "with a quota of 6 CPUs and a period of 50 ms"
set_cgroup_value parent/child/cpu.max '1200000 100000'
expect_procs 8 "with a quota above the CPU count"
set_cgroup_value parent/cpu.max '500000 100000'
expect_procs 5 "with a quota of 5 CPUs on the parent"
set_cgroup_value parent/child/cpu.max max
set_cgroup_value parent/cpu.max max
expect_procs 8 "after the quotas were removed"
stop_probe

#!/bin/bash
# After a move to another cgroup, the P count follows the new cgroup's quota and not the old one's.
# shellcheck source=../common.sh
. "$(dirname "$0")/../common.sh"

create_cgroup first
create_cgroup second
set_cgroup_value first/cpu.max '300000 100000'
set_cgroup_value second/cpu.max '600000 100000'
start_probe goro first
expect_procs 3 "in the first cgroup"

set_cgroup_value second/cgroup.procs "$probe_pid"
expect_procs 6 "after the move to a cgroup with a quota of 6 CPUs"
set_cgroup_value first/cpu.max '200000 100000'
set_cgroup_value second/cpu.max '400000 100000'
expect_procs 4 "after the new cgroup's quota changed to 4 CPUs"
set_cgroup_value cgroup.procs "$probe_pid"
expect_procs 8 "after the move to the root cgroup"
stop_probe

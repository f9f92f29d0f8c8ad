#!/bin/bash
# The number of Ps follows changes of the cgroup's CPU quota while the program runs: it is the quota rounded up, and
# at least 2. On 2 CPUs no quota would change it, so the program runs with a mock CPU count of 8.
. "$(dirname "$0")/../system/common.sh"
require_goro
cpu_count=$(limit_to_quota 8)
((cpu_count > 3)) || skip "this shell's own CPU quota allows only $cpu_count CPUs"
compile_program report-procs
compile_program mock-cpu-count
run_native ./mock-cpu-count 8 true
(($? != 77)) || skip "seccomp user notification is not available"

# A cgroup v2 that has processes cannot delegate the controller to children, so there the new cgroup is a sibling.
if entry=$(grep -E '^[0-9]+:(.*,)?cpu[,:]' /proc/self/cgroup); then
    cgroup=/sys/fs/cgroup/cpu${entry##*:} quota_file=cpu.cfs_quota_us unlimited=-1
else
    entry=$(sed -n 's/^0:://p' /proc/self/cgroup)
    cgroup=/sys/fs/cgroup${entry%/*} quota_file=cpu.max unlimited=max
fi
cgroup+=/goro-test-$$
mkdir "$cgroup" 2>/dev/null && trap 'cleanup; rmdir "$cgroup"' EXIT
[ -w "$cgroup/$quota_file" ] || skip "cannot create a cgroup with the cpu controller"
# The period is 100,000 us by default.
set_quota_us() { echo "$1" >"$cgroup/$quota_file" || fail "writing $1 to $cgroup/$quota_file failed"; }

# shellcheck disable=SC2016 # the inner shell expands it
start_program ./mock-cpu-count 8 sh -c 'echo $$ >"$0/cgroup.procs" && exec ./report-procs' "$cgroup"
wait_for_procs "$cpu_count" "with no quota"
set_quota_us 250000
wait_for_procs 3 "with a quota of 2.5 CPUs"
set_quota_us 50000
wait_for_procs 2 "with a quota of 0.5 CPUs"
set_quota_us "$unlimited"
wait_for_procs "$cpu_count" "after removing the quota"
stop_program
assert_stderr_empty "quota changes"

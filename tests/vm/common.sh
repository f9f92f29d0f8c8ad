# shellcheck shell=bash
# Helpers for guest/*.sh. Those tests change cgroups and take CPUs offline, so they run only in the guest.
set -u
[[ -f /output/parameters && -x /busybox ]] || { echo "$0 runs only under tests/vm/run" >&2 && exit 2; }

CGROUP_ROOT=/sys/fs/cgroup
probe_pid=
cd "$(mktemp -d)" || exit

fail() { echo "$1" >&2 && exit 1; }
write_file() { echo "$2" >"$1" || fail "cannot write '$2' to $1"; } # PATH VALUE

set_cpus_online() { # 0|1 CPU...
    local cpu
    for cpu in "${@:2}"; do write_file "/sys/devices/system/cpu/cpu$cpu/online" "$1"; done
}

# NAME is a path relative to the root cgroup.
create_cgroup() { # NAME
    write_file "$(dirname "$CGROUP_ROOT/$1")/cgroup.subtree_control" '+cpu +cpuset'
    mkdir "$CGROUP_ROOT/$1" || fail "cannot create the cgroup $1"
}
set_cgroup_value() { write_file "$CGROUP_ROOT/$1" "$2"; } # NAME/FILE VALUE

restore_system() {
    [[ -z $probe_pid ]] || { kill -KILL "$probe_pid" && wait "$probe_pid"; } 2>/dev/null
    set_cpus_online 1 {1..7}
    find "$CGROUP_ROOT" -mindepth 1 -depth -type d -delete
    write_file "$CGROUP_ROOT/cgroup.subtree_control" '-cpu -cpuset'
}
trap restore_system EXIT

# Starts cpu_probe in a cgroup. "." is the root cgroup.
start_probe() { # goro|native CGROUP
    local environment=()
    [[ $1 == native ]] || environment=(LD_PRELOAD=/build/libgoro.so GORO_STRICT=1)
    probe_mode=$1
    rm -f commands replies
    mkfifo commands replies
    (
        set_cgroup_value "$2/cgroup.procs" "$BASHPID"
        exec env "${environment[@]}" /build/tests/vm/cpu_probe
    ) <commands >replies &
    probe_pid=$!
    exec {command_fd}>commands {reply_fd}<replies
}

stop_probe() {
    exec {command_fd}>&- {reply_fd}<&-
    wait "$probe_pid" || fail "$probe_mode: cpu_probe exited with status $?"
    probe_pid=
}

query_probe() { # COMMAND
    local reply timeout=$((10 * TIMEOUT_SCALE))
    echo "$1" >&"$command_fd"
    read -r -t "$timeout" -u "$reply_fd" reply || fail "$probe_mode: no reply to '$1' within $timeout s"
    echo "$reply"
}

# Prints the distinct affinity masks of the probe's kernel threads, as the kernel reports them.
get_kernel_affinity_masks() {
    awk '/^Cpus_allowed_list/ { print $2 }' /proc/"$probe_pid"/task/*/status | sort -u | paste -s -d ' '
}

wait_for_output() { # DESCRIPTION EXPECTED COMMAND...
    local actual deadline=$((SECONDS + 2 + TIMEOUT_SCALE))
    while :; do
        actual=$("${@:3}") || exit
        [[ $actual == "$2" ]] && return
        ((SECONDS < deadline)) || fail "$probe_mode: $1: expected '$2', got '$actual'"
        sleep 0.1
    done
}

expect_procs() { wait_for_output "P count $2" "$1" query_probe procs; } # COUNT CONTEXT

expect_affinity() { # CPU_LIST CPU_COUNT CONTEXT
    wait_for_output "affinity masks of the kernel threads $3" "$1" get_kernel_affinity_masks
    wait_for_output "CPU count from sched_getaffinity $3" "$2" query_probe affinity
}

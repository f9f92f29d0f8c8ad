# shellcheck shell=bash
# Helpers for the scripts here and in ../scheduler. They extend ../apps/common.sh with line-based input and output
# to a running program, and with assertions on its state in the kernel's /proc.
# shellcheck source=../apps/common.sh
. "$(dirname "$0")/../apps/common.sh"
DEADLINE=$((SECONDS + 80))
# Each script sets its own number of Ps.
unset GORO_MAXPROCS
ulimit -c 0

# More threads than goro would create kernel threads for them.
THREAD_COUNT=$((4 * $(nproc) + 64))

require_goro() { [ -n "$LIB" ] || skip "the test requires goro"; }

# compile_program NAME [FLAG...]: builds ./NAME from NAME.c, which is next to the script or in tests/system.
compile_program() {
    local source=$SOURCE_DIR/$1.c
    [ -e "$source" ] || source=$SOURCE_DIR/../system/$1.c
    gcc -O2 -pthread "$source" -o "$1" "${@:2}" || fail "compiling $1.c failed"
}

# start_program [NAME=VALUE...] COMMAND...: starts the program under test, with a FIFO as its stdin, out.log as its
# stdout and err.log as its stderr. Sets PID.
start_program() {
    rm -f input
    mkfifo input
    : >out.log
    setsid env "$(get_preload_setting)" "$@" <input >out.log 2>err.log &
    PID=$!
    STARTED_PIDS=("$PID")
    exec {INPUT_FD}>input
}
send_line() { echo "$1" >&"$INPUT_FD"; }
has_output_line() { grep -qx "$1" out.log; }
has_exited() { ! kill -0 "$PID" 2>/dev/null; }

# wait_for DESCRIPTION COMMAND...: polls until COMMAND succeeds. Fails if the program exits first, or after 20 s.
wait_for() {
    local deadline=$((SECONDS + 20))
    until "${@:2}"; do
        if has_exited && ! "${@:2}"; then fail "the program exited while waiting for $1"; fi
        ((SECONDS < deadline)) || fail "timed out waiting for $1"
        sleep 0.01
    done
}
wait_for_line() { wait_for "the line '$1'" has_output_line "$1"; }

# wait_for_exit: closes the program's stdin and waits until it exits. Sets EXIT_STATUS.
wait_for_exit() {
    exec {INPUT_FD}>&-
    wait_for "the program to exit" has_exited
    wait "$PID" 2>/dev/null
    EXIT_STATUS=$?
    STARTED_PIDS=()
}
stop_program() {
    wait_for_exit
    assert_equal "exit status" "$EXIT_STATUS" 0
}

# In the following assertions, DESCRIPTION identifies the run in a failure message, and goro's message must match
# PATTERN.
assert_stderr_empty() { assert_equal "$1: stderr" "$(cat err.log)" ""; } # DESCRIPTION
assert_one_message() {                                                   # DESCRIPTION PATTERN
    assert_equal "$1: line count of stderr" "$(wc -l <err.log)" 1
    grep -q "^goro: .*$2" err.log || fail "$1: stderr does not match 'goro: .*$2'"
}
assert_fatal_error() { # DESCRIPTION PATTERN
    wait_for_exit
    ((EXIT_STATUS != 0)) || fail "$1: the exit status is 0, expected a fatal error"
    ! has_output_line ready || fail "$1: the program's threads ran before the fatal error"
    assert_one_message "$@"
}

# Both require a program that starts THREAD_COUNT threads and then prints "ready".
assert_native_threads() { # DESCRIPTION
    wait_for_line ready
    (($(count_kernel_threads) > THREAD_COUNT)) ||
        fail "$1: got $(count_kernel_threads) kernel threads, expected more than $THREAD_COUNT"
}
assert_goroutines() { # DESCRIPTION
    wait_for_line ready
    (($(count_kernel_threads) < THREAD_COUNT)) ||
        fail "$1: got $(count_kernel_threads) kernel threads, expected fewer than $THREAD_COUNT"
}

# assert_native_fallback PATTERN [NAME=VALUE...] [LAUNCHER...]: ./start-threads runs on native threads after one
# message that matches PATTERN. With GORO_STRICT=1 the same message is a fatal error.
assert_native_fallback() {
    local description="fallback reason '$1'"
    start_program "${@:2}" ./start-threads wait "$THREAD_COUNT"
    assert_native_threads "$description"
    stop_program
    assert_one_message "$description" "$1"
    start_program GORO_STRICT=1 "${@:2}" ./start-threads wait "$THREAD_COUNT"
    assert_fatal_error "$description" "$1"
}

# list_running_cpus: prints the CPU of each of the program's kernel threads in state R, one a line. It excludes
# sysmon, which is nearly always runnable when every CPU is busy.
list_running_cpus() {
    cat /proc/"$PID"/task/*/stat 2>/dev/null | sed '/(goro-sysmon)/d; s/.*) //' | awk '$1 == "R" { print $37 }'
}

# has_running_threads COUNT: exactly COUNT kernel threads are in state R in 5 consecutive samples.
has_running_threads() {
    for _ in 1 2 3 4 5; do
        (($(list_running_cpus | wc -l) == $1)) || return
        sleep 0.01
    done
}

# has_procs COUNT: queries the running ./report-procs. The sequence number distinguishes its replies.
QUERY_NUMBER=0
has_procs() {
    send_line $((++QUERY_NUMBER))
    wait_for_line "$QUERY_NUMBER: .*"
    has_output_line "$QUERY_NUMBER: $1"
}
wait_for_procs() { wait_for "$1 Ps $2" has_procs "$1"; } # COUNT DESCRIPTION

get_allowed_cpu_list() { awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status; }

# limit_to_quota CPU_COUNT: prints the minimum of CPU_COUNT and the cgroup v2 CPU quotas of this shell. As in Go, a
# quota never gives fewer than 2.
limit_to_quota() {
    local cpu_count=$1 quota period cgroup
    cgroup=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
    while [[ $cgroup == /sys/fs/cgroup* ]]; do
        if read -r quota period 2>/dev/null <"$cgroup/cpu.max" && [ "$quota" != max ]; then
            quota=$(((quota + period - 1) / period))
            quota=$((quota < 2 ? 2 : quota))
            cpu_count=$((quota < cpu_count ? quota : cpu_count))
        fi
        cgroup=${cgroup%/*}
    done
    echo "$cpu_count"
}
count_usable_cpus() { limit_to_quota "$(nproc)"; }

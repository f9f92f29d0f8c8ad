#!/bin/bash
# Any number of threads can block in the kernel concurrently, unless GORO_MAXTHREADS limits the number of Ms.
. "$(dirname "$0")/common.sh"
require_goro
compile_program start-threads
exec {lock_fd}>lock

count_flock_waiters() {
    awk -v pid="$PID" '$2 == "->" && $3 == "FLOCK" && $6 == pid { count++ } END { print count + 0 }' /proc/locks
}
has_flock_waiters() { (($(count_flock_waiters) >= $1)); }

flock "$lock_fd"
start_program GORO_MAXPROCS=1 GORO_MAXTHREADS= ./start-threads flock 40
wait_for "40 threads to block in flock" has_flock_waiters 40
flock -u "$lock_fd"
assert_multiplexed 40 9
stop_program
assert_stderr_empty "GORO_MAXTHREADS=''"

flock "$lock_fd"
start_program GORO_MAXPROCS=1 'GORO_MAXTHREADS= 6 ' ./start-threads flock 40
wait_for "4 threads to block in flock" has_flock_waiters 4
sleep 0.3
(($(count_flock_waiters) <= 6)) || fail "$(count_flock_waiters) threads are in flock, expected at most 6"
(($(count_kernel_threads) <= 6 + 2)) ||
    fail "got $(count_kernel_threads) kernel threads, expected at most 6 Ms, sysmon and the spawner"
flock -u "$lock_fd"
stop_program
assert_stderr_empty "GORO_MAXTHREADS=' 6 '"

#!/bin/bash
# Threads that return from a blocking syscall and then spin share the Ps again, if GORO_MAXPROCS is a limit.
. "$(dirname "$0")/../system/common.sh"
require_goro
compile_program start-threads
cpu_count=$(count_usable_cpus)
thread_count=$((3 * cpu_count + 4))

are_all_blocked() { (($(count_kernel_threads) > thread_count)); }
have_all_acquired_lock() { (($(grep -cx acquired out.log) == thread_count)); }

exec {lock_fd}>lock
flock "$lock_fd"
start_program "GORO_MAXPROCS=$cpu_count" ./start-threads flock-spin "$thread_count"
wait_for_line ready
wait_for "a kernel thread for each blocked thread" are_all_blocked
flock --unlock "$lock_fd"
wait_for "every thread to acquire the lock" have_all_acquired_lock
wait_for "$cpu_count running kernel threads" has_running_threads "$cpu_count"
stop_program

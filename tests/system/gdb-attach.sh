#!/bin/bash
# goro's gdb script lists every thread, in a process that gdb attached to and in its core file. The process then
# continues and exits normally.
. "$(dirname "$0")/gdb.bash"

# assert_frames THREAD_NAME FRAME...: the goroutine's backtrace has these consecutive frames, innermost first.
assert_frames() {
    local frame pattern="Goroutine \d+ \(tid \d+ \"$1\"\)[^~]*~(#[^~]*~)*"
    for frame in "${@:2}"; do pattern+="#[^~]*${frame}[^~]*~"; done
    assert_gdb_output "$pattern"
}
assert_all_threads_listed() {
    assert_equal "row count of info goroutines" "$(grep -cE '^[* ] [0-9]+ +[0-9]+ +"' gdb.log)" 9
    assert_frames semaphore 'wait_for_semaphore \(marker=1000\)' 'run_scenario \(id=0\)'
    assert_frames pipe 'wait_for_pipe \(marker=1001\)' run_scenario
    assert_frames handler wait_for_semaphore on_signal '<signal handler called>'
    assert_frames handler 'wait_in_handler \(marker=1002\)' run_scenario
    assert_frames 'busy handler' 'wait_in_handler \(marker=1003\)' run_scenario
    assert_frames kernel 'wait_in_kernel \(marker=1004\)' run_scenario
    assert_frames spinner 'spin \(marker=1005\)' run_scenario
    assert_frames yielder 'yield_in_loop \(marker=1007\)' run_scenario
    assert_gdb_output '"pipe" +waits in read '
    assert_gdb_output '"kernel" +in flock on thread \d+ +wait_in_kernel at debuggee.c'
    assert_gdb_output '"\\"\\x1b\[2J\\n'
    # An M's backtrace unwinds through the syscall entry, and an idle M has no frames of the last G that it ran.
    assert_gdb_output 'Thread \d+ [^~]*~(#[^~]*~)*#[^~]*wait_in_kernel'
    assert_equal "count of wait_for_pipe frames" "$(grep -c '^#.*wait_for_pipe' gdb.log)" 1
}
list_commands=(-ex 'info goroutines' -ex 'goroutine all bt' -ex 'thread apply all -c bt')

start_program GORO_MAXPROCS=2 ./debuggee
wait_for_line ready
wait_for "a thread to block in flock" grep -q -- "-> FLOCK.* $PID " /proc/locks
run_gdb -p "$PID" "${list_commands[@]}" -ex 'gcore core-file'
! grep -q '^ptrace: Operation not permitted' gdb.log || skip "PTRACE_ATTACH is not permitted"
assert_all_threads_listed
run_gdb "${list_commands[@]}" ./debuggee core-file
assert_all_threads_listed
stop_program

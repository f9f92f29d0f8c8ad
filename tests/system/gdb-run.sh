#!/bin/bash
# gdb starts a program under goro and does not stop at goro's signals. Breakpoints, thread-local variables and the
# goroutine commands work, and the program exits normally.
. "$(dirname "$0")/gdb.bash"

# shellcheck disable=SC2016 # $goroutine_tls is a gdb function
run_gdb -ex "set exec-wrapper env LD_PRELOAD=$LIB GORO_MAXPROCS=1" -ex 'handle SIGUSR1 nostop noprint' \
    -ex 'tbreak main' -ex 'run </dev/null' -ex 'info goroutines' \
    -ex 'tbreak wait_for_pipe' -ex continue -ex 'print tls_marker' \
    -ex 'tbreak report_ready' -ex continue -ex up \
    -ex 'goroutine 2 print $goroutine_tls(tls_marker)' -ex 'goroutine 2 print getchar()' \
    -ex 'goroutine 99 bt' -ex 'goroutine 2' -ex 'goroutine 2 invalid-command' -ex frame \
    -ex 'tbreak write' -ex continue -ex 'bt' -ex continue ./debuggee
assert_gdb_output 'There are no goroutines'
assert_gdb_output 'wait_for_pipe \(marker=1001\).*[$]1 = 1001~'
assert_gdb_output '[$]2 = 1000~Cannot call functions'
assert_gdb_output 'No goroutine has the id or tid "99".~Usage: goroutine[^~]*~Undefined command[^~]*~#1 [^~]* main '
assert_gdb_output '#0 [^~]*write.*#\d+ [^~]*report_ready'
assert_gdb_output 'exited normally'

#!/bin/bash
# `goro dump` symbolizes MariaDB's frames on its connection threads, and no query fails while it runs under load.
. "$(dirname "$0")/common.sh"
require_programs mariadbd mariadb mariadb-install-db sysbench ss
[ -n "$LIB" ] || skip "the test requires goro"
goro=$(dirname "$LIB")/goro
server_options=(--no-defaults --datadir="$TEST_DIR/data" --user="$(id -un)" --innodb-log-file-size=16M --innodb-flush-log-at-trx-commit=2)
run_sql() { run_native mariadb --no-defaults -S "$TEST_DIR/sock" -uroot -NBe "$1"; }
run_sysbench() { run_native sysbench "$@" --db-driver=mysql --mysql-socket="$TEST_DIR/sock" --mysql-user=root --table-size=1000; }
dump_has_sleep_frame() { run_native "$goro" dump "$PID" >dump.log && grep -q 'Item_func_sleep::val_int' dump.log; }

run_native mariadb-install-db "${server_options[@]}" --auth-root-authentication-method=normal --skip-test-db >install.log 2>&1 ||
    fail "mariadb-install-db exited with status $?"
start_tested_server mariadbd "${server_options[@]}" --skip-networking --socket="$TEST_DIR/sock" --pid-file="$TEST_DIR/pid" --tmpdir="$TEST_DIR" \
    --thread-handling=one-thread-per-connection
wait_for_socket sock
wait_until run_sql 'create database sbtest'
run_native "$goro" stats "$PID" >stats.log 2>&1 || { grep -q 'no permission' stats.log && skip "ptrace is restricted"; }
run_sql 'select sleep(100)' >/dev/null 2>&1 &
wait_until dump_has_sleep_frame
for function in dispatch_command do_command handle_one_connection; do
    grep -q " $function" dump.log || fail "dump.log has no frame for $function"
done

run_sysbench oltp_read_only prepare >prepare.log 2>&1 || fail "sysbench prepare exited with status $?"
run_sysbench oltp_read_only --threads=16 --time=2 run >run.log 2>&1 &
load_pid=$! dump_count=0
while kill -0 $load_pid 2>/dev/null; do
    run_native "$goro" dump "$PID" >dump.log || fail "goro dump exited with status $? under load"
    dump_count=$((dump_count + 1))
done
wait $load_pid || fail "sysbench run exited with status $?"
assert_equal "reconnect count" "$(awk '/reconnects:/ { print $2 }' run.log)" 0
record_cpu_ms "$(get_server_cpu_ms)"
stop_server
! grep -q '\[ERROR\]' server.log || fail "server.log contains an error"
report_metric "$dump_count" "dumps under load"

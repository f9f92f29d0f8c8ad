#!/bin/bash
# MariaDB: 256 idle connections, a thread each, use fewer than 32 kernel threads, and each then executes a query.
. "$(dirname "$0")/common.sh"
require_programs mariadbd mariadb mariadb-install-db sysbench ss
server_options=(--no-defaults --datadir="$TEST_DIR/data" --user="$(id -un)" --innodb-log-file-size=16M)
run_sql() { run_native mariadb --no-defaults -S "$TEST_DIR/sock" -uroot -NBe "$1"; }
are_all_idle() { [ "$(run_sql "select count(*) from information_schema.processlist where command = 'Sleep'")" = 256 ]; }
cat >idle.lua <<'LUA'
function event()
    local driver, connections = sysbench.sql.driver(), {}
    for i = 1, 256 do connections[i] = driver:connect() end
    io.open("release"):read("*a")
    for i, connection in ipairs(connections) do assert(connection:query_row("select " .. i) == tostring(i)) end
    print("all queries succeeded")
end
LUA
mkfifo release
run_native mariadb-install-db "${server_options[@]}" --auth-root-authentication-method=normal --skip-test-db >install.log 2>&1 ||
    fail "mariadb-install-db exited with status $?"
start_tested_server mariadbd "${server_options[@]}" --skip-networking --socket="$TEST_DIR/sock" --pid-file="$TEST_DIR/pid" --tmpdir="$TEST_DIR" \
    --thread-handling=one-thread-per-connection --max-connections=300
wait_for_socket sock
wait_until run_sql 'create database sbtest'
run_native sysbench ./idle.lua --db-driver=mysql --mysql-socket="$TEST_DIR/sock" --mysql-user=root --events=1 --time=0 run >clients.log 2>&1 &
client_pid=$!
wait_until are_all_idle
assert_multiplexed 256 31
record_cpu_ms "$(get_server_cpu_ms)"
run_native sh -c ': >release' || fail "sysbench did not open the release FIFO"
wait $client_pid || fail "sysbench exited with status $?"
grep -q '^all queries succeeded' clients.log || fail "clients.log has no success line"
stop_server
report_metric "$KERNEL_THREAD_COUNT" "kernel threads for 256 threads"

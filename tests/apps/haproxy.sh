#!/bin/bash
# HAProxy: 4 threads proxy 64 connections to a second frontend in the same process.
. "$(dirname "$0")/common.sh"
require_programs haproxy wrk ss $PYTHON
generate_text 60 >page
proxy_port=$(find_free_port)
origin_port=$proxy_port
while [ "$origin_port" = "$proxy_port" ]; do origin_port=$(find_free_port) || fail "no free port for origin_port"; done
cat >haproxy.cfg <<CONF
global
    nbthread 4
    maxconn 400
defaults
    mode http
    retries 0
    timeout connect 10s
    timeout client 10s
    timeout server 10s
frontend proxy
    bind 127.0.0.1:$proxy_port
    default_backend origin_servers
backend origin_servers
    server origin 127.0.0.1:$origin_port
frontend origin
    bind 127.0.0.1:$origin_port
    http-request return status 200 content-type text/plain file $TEST_DIR/page
CONF
has_both_listeners() { [ "$(list_listeners | wc -l)" -ge 2 ]; }
start_tested_server haproxy -db -f haproxy.cfg
wait_until has_both_listeners
assert_equal listeners "$(list_listeners)" "$(printf '127.0.0.1:%s\n' "$proxy_port" "$origin_port" | sort)"
run_http_load "http://127.0.0.1:$proxy_port/" 64 2 page
# Without master-worker mode, SIGTERM has its default action: status 128 + 15.
stop_server 143
report_metric "$RATE" requests/s

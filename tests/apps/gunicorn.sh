#!/bin/bash
# Gunicorn: one gthread worker with 32 threads serves 64 keep-alive connections.
. "$(dirname "$0")/common.sh"
require_programs gunicorn wrk ss $PYTHON
generate_text 60 >page
cat >application.py <<'PY'
import pathlib

page = pathlib.Path("page").read_bytes()


def handle_request(environment, start_response):
    start_response("200 OK", [("Content-Type", "text/plain"), ("Content-Length", str(len(page)))])
    return [page]


pathlib.Path("loaded").touch()
PY
port=$(find_free_port)
start_tested_server gunicorn --bind "127.0.0.1:$port" --workers 1 --worker-class gthread --threads 32 --keep-alive 30 application:handle_request
wait_for_port "$port"
wait_until test -e loaded
run_http_load "http://127.0.0.1:$port/" 64 2 page
stop_server
assert_equal "started worker count" "$(grep -c 'Booting worker' server.log)" 1
! grep -E '\[(WARNING|ERROR|CRITICAL)\]' server.log || fail "server.log contains a warning or an error"
report_metric "$RATE" requests/s

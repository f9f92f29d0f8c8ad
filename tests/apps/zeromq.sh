#!/bin/bash
# ZeroMQ: 8 REQ clients reach 8 REP workers through a proxy, over a UNIX socket and inproc, with 2 I/O threads.
. "$(dirname "$0")/common.sh"
require_programs $PYTHON /usr/lib/python3/dist-packages/zmq
cat >main.py <<'PY'
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import zmq

CLIENT_COUNT = WORKER_COUNT = 8
FRONTEND_ADDRESS, BACKEND_ADDRESS = "ipc://frontend.sock", "inproc://backend"
request_count = int(sys.argv[1])
context = zmq.Context(io_threads=2)
context.linger = 0


def run_proxy(frontend, backend):
    with frontend, backend:
        try:
            zmq.proxy(frontend, backend)
        except zmq.ContextTerminated:
            pass


def serve_requests(socket):
    reply_count = 0
    with socket:
        try:
            while True:
                request = socket.recv()
                reply_count += 1
                socket.send(request[::-1])
        except zmq.ContextTerminated:
            return reply_count


def send_requests(client_index):
    with context.socket(zmq.REQ) as socket:
        socket.connect(FRONTEND_ADDRESS)
        for request_index in range(request_count):
            request = b"client %d request %d" % (client_index, request_index)
            socket.send(request)
            reply = socket.recv()
            assert reply == request[::-1], f"incorrect reply {reply} to request {request}"


frontend, backend = context.socket(zmq.ROUTER), context.socket(zmq.DEALER)
frontend.bind(FRONTEND_ADDRESS)
backend.bind(BACKEND_ADDRESS)
with ThreadPoolExecutor(CLIENT_COUNT + WORKER_COUNT + 1) as pool:
    workers = []
    for _ in range(WORKER_COUNT):
        worker_socket = context.socket(zmq.REP)
        worker_socket.connect(BACKEND_ADDRESS)
        workers.append(pool.submit(serve_requests, worker_socket))
    proxy = pool.submit(run_proxy, frontend, backend)
    try:
        start_time = time.monotonic()
        list(pool.map(send_requests, range(CLIENT_COUNT)))
        elapsed_seconds = time.monotonic() - start_time
    finally:
        context.term()
proxy.result()
total_count = sum(worker.result() for worker in workers)
print(total_count, round(total_count / elapsed_seconds))
PY
request_count=$(scale_count 3000)
run_tested $PYTHON main.py "$request_count" >result 2>python.log || fail "python3 exited with status $?"
read -r reply_count rate <result
assert_equal "reply count" "$reply_count" $((8 * request_count))
report_metric "$rate" requests/s

#!/bin/bash
# 2,000 blocked Python threads use at most nproc + 8 kernel threads.
. "$(dirname "$0")/../system/common.sh"
require_programs "$PYTHON"
start_program "$PYTHON" -c '
import sys, threading
stop_event = threading.Event()
threads = [threading.Thread(target=stop_event.wait) for _ in range(2000)]
for thread in threads: thread.start()
print("ready", flush=True)
sys.stdin.read()
stop_event.set()
for thread in threads: thread.join()'
wait_for_line ready
assert_multiplexed 2000 $(($(nproc) + 8))
stop_program
assert_stderr_empty "2,000 threads"
echo "2,000 threads use $KERNEL_THREAD_COUNT kernel threads"

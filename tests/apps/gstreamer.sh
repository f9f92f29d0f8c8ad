#!/bin/bash
# GStreamer: 512-byte buffers pass through 32 queue elements, each with its own streaming thread.
. "$(dirname "$0")/common.sh"
require_programs gst-launch-1.0 gst-inspect-1.0
export GST_REGISTRY=$TEST_DIR/registry.bin
# Build the plugin registry before the measurement.
run_native gst-inspect-1.0 queue >/dev/null 2>inspect.log || fail "gst-inspect-1.0 exited with status $?"
generate_text "$(scale_count 900000)" >input
queues=()
for _ in {1..32}; do queues+=(queue !); done
START_MS=$(get_time_ms)
GST_REGISTRY_UPDATE=no run_tested gst-launch-1.0 --quiet --no-fault filesrc location=input blocksize=512 ! "${queues[@]}" \
    filesink location=output >launch.log 2>&1 || fail "gst-launch-1.0 exited with status $?"
elapsed_ms=$(get_elapsed_ms)
cmp input output || fail "output differs from input"
report_metric "$elapsed_ms" ms

#!/bin/bash
# qemu-img bench: 512-byte writes and reads through the I/O thread pool (aio=threads) at queue depth 32.
. "$(dirname "$0")/common.sh"
require_programs qemu-img
request_count=$(scale_count 50000)
image_size=$((request_count * 512))
truncate -s "$image_size" image
options=(-f raw -i threads -t writeback -d 32 -s 512 -c "$request_count")
START_MS=$(get_time_ms)
run_tested qemu-img bench "${options[@]}" -w --pattern=0x5a image >write.log 2>&1 ||
    fail "qemu-img bench -w exited with status $?"
run_tested qemu-img bench "${options[@]}" image >read.log 2>&1 || fail "qemu-img bench exited with status $?"
elapsed_ms=$(get_elapsed_ms)
assert_equal "completed run count" "$(cat write.log read.log | grep -c '^Run completed')" 2
head -c "$image_size" /dev/zero | tr '\0' '\132' | cmp - image || fail "the image is not $image_size bytes of 0x5a"
# bench discards the data that it reads, so convert verifies the read path.
generate_text 50000 >source && truncate -s %512 source
run_tested qemu-img convert -m 16 -W --image-opts driver=raw,file.filename=source,file.aio=threads -O raw copy >convert.log 2>&1 ||
    fail "qemu-img convert exited with status $?"
cmp source copy || fail "the converted image differs from its source"
report_metric "$elapsed_ms" ms

#!/bin/bash
# FFmpeg: lossless x264 encoding with 16 threads, then decoding with 16 frame threads.
. "$(dirname "$0")/common.sh"
require_programs ffmpeg
frame_count=$(scale_count 300)
options=(-nostdin -loglevel error -xerror)
run_native ffmpeg "${options[@]}" -f lavfi -i testsrc2=size=480x270:rate=25 -frames:v "$frame_count" -pix_fmt yuv420p input.y4m \
    >generate.log 2>&1 || fail "generating input.y4m exited with status $?"
run_native ffmpeg "${options[@]}" -i input.y4m -f framecrc expected.crc >checksum.log 2>&1 ||
    fail "checksumming input.y4m exited with status $?"
START_MS=$(get_time_ms)
run_tested ffmpeg "${options[@]}" -i input.y4m -c:v libx264 -preset medium -qp 0 -threads 16 video.mkv >encode.log 2>&1 ||
    fail "the encoder exited with status $?"
run_tested ffmpeg "${options[@]}" -threads 16 -thread_type frame -i video.mkv -f framecrc actual.crc >decode.log 2>&1 ||
    fail "the decoder exited with status $?"
elapsed_ms=$(get_elapsed_ms)
list_checksums() { awk '!/^#/ { print $5, $6 }' "$1"; }
assert_equal "frame count" "$(list_checksums actual.crc | wc -l)" "$frame_count"
cmp <(list_checksums actual.crc) <(list_checksums expected.crc) || fail "the decoded frames differ from input.y4m"
report_metric "$elapsed_ms" ms

#!/bin/bash
# RocksDB db_bench: 16 threads write through the group commit queue, then read during writes, flushes and compactions.
. "$(dirname "$0")/common.sh"
require_programs db_bench ldb
key_count=$(scale_count 10000)
START_MS=$(get_time_ms)
run_tested db_bench --db="$TEST_DIR/db" --threads=16 --num="$key_count" --value_size=100 --write_buffer_size=1048576 \
    --compression_type=none --benchmarks=fillseq,readwhilewriting >bench.log 2>progress.log ||
    fail "db_bench exited with status $?"
elapsed_ms=$(get_elapsed_ms)
grep -q "^readwhilewriting .*($key_count of $key_count found)" bench.log ||
    fail "readwhilewriting did not find all $key_count keys"
run_native ldb --db="$TEST_DIR/db" --hex scan >rows 2>ldb.log || fail "ldb scan exited with status $?"
# A key is its index as 8 big-endian bytes, padded to 16 bytes with the character "0".
assert_equal "row count and valid row count" \
    "$(awk '$1 == sprintf("0x%016X3030303030303030", NR - 1) && length($3) == 202 { valid_count++ } END { print NR, valid_count }' rows)" \
    "$key_count $key_count"
report_metric "$elapsed_ms" ms
